/* Conformalised quantile regression (Romano, Patterson and Candes, 2019), for `calibrate: always`.
 * A pair such as 0.1 and 0.9 moves in or out together, by the quantile of max(low - y, y - high) on
 * the validation dates. The median stays: a shift would only learn the drift of those dates. */
#pragma once

#include "forecast/forecaster.h"

/* Sets model->correction, which the forecaster reads, from the outcomes before `until`. */
bool conformal_fit(Model *model, Forecaster *forecaster, const Origins *origins, Time until,
                   Error *error);
