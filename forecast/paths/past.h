/* What paths and books read of the panel's past. Each answer rests on no bar after those that it
 * names. */
#pragma once

#include "data/panel.h"
#include "forecast/model.h"

/* The regression's standardised residuals [steps] from a row that has so many bars after it. False
 * if it has no forecast, or the screen doubts one of those bars. */
bool past_residuals(float *residuals, int steps, const Model *model, const Panel *panel,
                    const PanelSymbol *symbol, int64_t row);

/* A price's screened return at a bar, as a fraction; 0 if it does not count. */
double past_return(const Panel *panel, int64_t row);

/* What a price has been multiplied by since the last sound bar at or before `from`, as of `row`;
 * NaN if there is none. `is_doubted` tells whether a move in between may be no real one. */
double past_growth(bool *is_doubted, const Panel *panel, const PanelSymbol *symbol, Time from,
                   int64_t row);
