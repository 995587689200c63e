/* Conformal correction of the quantiles on validation dates (Romano, Patterson and Candes, 2019).
 * A pair such as 0.1 and 0.9 moves in or out together, and the median stays: a shift of the whole
 * forecast would only learn the drift of those dates. */
#pragma once

#include "forecast/forecaster.h"

/* Sets model->correction, which the forecaster reads, and tells whether it is in use. With
 * "conformal" it is if a correction from each half of the dates lowers the loss on the other half.
 */
bool calibrate(bool *applied, Model *model, Forecaster *forecaster, const Origins *origins,
               Split split, Error *error);
