/* The arithmetic of forecast/tracker.h: a symbol's forecasts whose outcomes are still to come, and
 * what each outcome does to a set of offsets. Offsets are in the regression's scale. */
#pragma once

#include "forecast/forecaster.h"

/* A ring of the last `horizon` forecasts. Start from {0}. */
typedef struct Pending {
    int64_t *rows;  /* [horizon]; -1 where there is none */
    double *levels; /* [horizon, tracking_width() and then the scales] */
} Pending;

bool pending_create(Pending *pending, const Fit *fit, Error *error);
void pending_free(Pending *pending);
void pending_add(Pending *pending, const Forecast *forecast);

/* Moves `offsets` by the outcomes that the bar at `row` brings. A forecast is judged as it would
 * stand with them and with `others`, which may be NULL. */
void offsets_learn(float *offsets, const float *others, double rate, const Pending *pending,
                   const Panel *panel, int64_t row);

/* `levels` has room for tracking_width(), and the result points into it. */
Forecast offsets_apply(double *levels, const Forecast *raw, const float *offsets,
                       const float *others);
