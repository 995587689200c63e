/* From a center and a scale to quantiles, by filtered historical simulation. */
#pragma once

#include "data/panel.h"

typedef void FrameFinder(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row);

/* [horizon, quantiles] of the standardised outcomes before `until`; NaN where there are none.
 * `tails`, unless it is NULL, gets the mean beyond each quantile, over that quantile. */
bool residuals_quantiles(double *quantiles, double *tails, FrameFinder *find, const Panel *panel,
                         Time until, Error *error);
