/* What each bar needs to know of the target's past: where the series restarts, its running means
 * and volatility, the network's inputs from it, and whether it jumped or froze. */
#pragma once

#include "data/panel.h"

/* Fills in the rest of every Bar, from the fit as it now is. */
bool target_derive(Panel *panel, Error *error);

/* The mean and deviation that standardise the level at this row. */
Scaler target_scaler(const Panel *panel, const PanelSymbol *symbol, int64_t row);

/* The row after the last of those that follow `row` without a restart, at most `end`. */
int64_t target_run_end(const Panel *panel, int64_t row, int64_t end);
