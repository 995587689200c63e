/* What online calibration has learned, as a model stores it: see forecast/calibrate/online.h. */
#pragma once

#include "base/date.h"
#include "checkpoints/safetensors.h"

typedef struct CalibrationState {
    Time from;      /* the first origin that it learned from */
    Time through;   /* the offsets are those after the origins of this time */
    int64_t width;  /* [the network and the regression, horizon, quantiles] */
    int64_t sets;   /* the pool's, and then each training symbol's */
    Names others;   /* symbols that were not trained on, whose sets follow; a model has none */
    float *offsets; /* [sets and others, width]; NULL if there is no online calibration */
} CalibrationState;

/* The set of a symbol, which has this number in the fit; or NULL. */
float *calibration_state_of(const CalibrationState *state, const char *symbol, int number);

/* `copy` keeps its `through`. Each of `others` that is new gets a set of zeros. */
void calibration_state_copy(CalibrationState *copy, const CalibrationState *state,
                            const Names *others);

void calibration_state_free(CalibrationState *state);

void calibration_state_store(TensorFile *file, const CalibrationState *state);

/* `width` and `sets` are set already. `times` is the file's metadata `tracking`, or NULL. */
bool calibration_state_restore(CalibrationState *state, const TensorFile *file, const json_t *times,
                               Error *error);
