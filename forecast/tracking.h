/* What online calibration has learned, as a model stores it: see forecast/tracker.h. */
#pragma once

#include "checkpoints/safetensors.h"
#include "data/fit.h"

typedef struct Tracking {
    Time from;    /* the first origin that it learned from */
    Time through; /* the offsets are those after this time's outcomes */
    float
        *offsets; /* [pooled and then each symbol, tracking_width()]; NULL if nothing is tracked */
} Tracking;

/* [the network and the regression, horizon, quantiles] */
static inline int64_t tracking_width(const Fit *fit) {
    return 2 * (int64_t)fit->horizon * fit->quantile_count;
}

/* With offsets of zero. */
bool tracking_create(Tracking *tracking, const Fit *fit, Time from, Time through, Error *error);

void tracking_store(TensorFile *file, const Tracking *tracking, const Fit *fit);

/* `times` is the file's metadata of that name, or NULL. */
bool tracking_restore(Tracking *tracking, const TensorFile *file, const json_t *times,
                      const Fit *fit, Error *error);
