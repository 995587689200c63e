/* One step of quantile tracking (Angelopoulos, Candes and Tibshirani, 2023), the form of adaptive
 * conformal inference that moves the quantile itself. After each outcome y of a quantile q of
 * level p, in units of the regression's scale:
 *
 *     offset <- offset + rate * band * (p - [y < q + offset])
 *
 * That a band lies too high or too low is mostly luck, which all symbols share; that it is too
 * narrow or too wide lasts. So what a pair of quantiles would both move by is cut to a tenth. */
#pragma once

#include "forecast/forecast.h"

/* Moves one step's offsets, given the outcome less each quantile. An outcome on a quantile, as a
 * zero is on a floor of zero, says nothing. */
void calibration_step(float *offsets, const double *residuals, const Quantiles *quantiles,
                      double rate);

/* One symbol's forecasts whose outcomes are still to come. */
typedef struct Pending {
    int64_t last;   /* the row of its latest origin, or -1 */
    int64_t *rows;  /* [horizon], a ring; -1 where there is none */
    double *levels; /* [horizon, the network's and the regression's, and then the scales] */
} Pending;

Pending pending_create(const Model *model);
void pending_free(Pending *pending);
void pending_add(Pending *pending, const Forecast *forecast);

/* Moves `offsets` by the outcomes since the last origin, up to the forecast's own. Each forecast is
 * judged as it would stand with them and with `others`, which may be NULL. */
void pending_learn(float *offsets, const float *others, double rate, const Pending *pending,
                   const Forecast *now);

/* `levels` has room for a set of offsets, and the result points into it. */
Forecast calibration_apply(double *levels, const Forecast *raw, const float *offsets,
                           const float *others);
