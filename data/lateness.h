/* Whether a symbol is behind the others. One whose history shows closures of its own, as a market
 * with its own holidays does, may be a bar or two behind. One that always trades with the rest may
 * not. */
#pragma once

#include "data/dataset.h"

/* It is late once another symbol has a bar of this time or later. */
Time lateness_due(const Panel *panel, const PanelSymbol *symbol);

/* The same as it was when `last` was the symbol's last row, and `newest` the newest time. */
Time lateness_due_at(const Panel *panel, const PanelSymbol *symbol, int64_t last, Time newest);

/* From this time on, over a quarter of the active training symbols are late. */
Time lateness_of_market(const Dataset *dataset);
