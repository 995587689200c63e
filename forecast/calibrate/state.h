/* What online calibration has learned, as a model stores it: see forecast/calibrate/online.h. */
#pragma once

#include "base/date.h"
#include "checkpoints/safetensors.h"

typedef struct CalibrationState {
    Time from;      /* the first origin that it learned from */
    Time through;   /* the offsets are those after the origins of this time */
    int64_t width;  /* [the network and the regression, horizon, quantiles] */
    int64_t sets;   /* the pool's, and then each training symbol's */
    float *offsets; /* [sets, width]; NULL if there is no online calibration */
} CalibrationState;

void calibration_state_store(TensorFile *file, const CalibrationState *state);

/* `width` and `sets` are set already. `times` is the file's metadata `tracking`, or NULL. */
bool calibration_state_restore(CalibrationState *state, const TensorFile *file, const json_t *times,
                               Error *error);
