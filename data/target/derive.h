/* What each bar needs to know of the target's past: where the series restarts, its running means
 * and volatility, the network's inputs from it, and whether it jumped or froze. */
#pragma once

#include "data/panel.h"

/* Fills in the rest of every Bar, from the fit as it now is. */
bool target_derive(Panel *panel, Error *error);

/* Only as much of that as marks the bad ticks. */
bool target_screen(Panel *panel, Error *error);
