/* Any number of windows forward, a batch at a time, with the results on the host. A predictor has
 * its own copy of the weights, so training may go on, or end, behind it. */
#pragma once

#include "model/engine.h"

typedef struct PredictorOptions {
    int64_t batch; /* see predictor_batch(); a GPU that is short of memory takes less */
    Source source;
    const float *anchor; /* as an engine's */
    bool explanations;
} PredictorOptions;

typedef struct Predictor {
    Engine *engine;
    Tensor weights;
} Predictor;

/* The origins of windows, in the source's past and in its future. */
typedef struct WindowList {
    const int32_t *origins, *future_origins;
    int64_t count;
    /* Whether a window's origin is the row after the last window's, with the same static inputs;
     * or NULL. It only saves work. Explanations need NULL. */
    const bool *follows;
} WindowList;

/* Laid out like Outputs, with a row for each window. Those that are NULL are not filled. */
typedef struct HostOutputs {
    float *prediction, *attention, *selections[GROUP_COUNT];
} HostOutputs;

/* A batch that keeps the device busy, and is no larger than `windows`. */
int64_t predictor_batch(const Ops *ops, const Network *network, int64_t windows);

Predictor *predictor_create(Ops *ops, const Network *network, const PredictorOptions *options,
                            Error *error);
void predictor_destroy(Predictor *predictor);

/* Copies in flat weights from the host. Call it before either of those below. */
void predictor_load(Predictor *predictor, const float *weights);

bool predictor_run(const HostOutputs *out, Predictor *predictor, WindowList windows, Error *error);

/* The largest difference, over all real inputs and channels, between a table's interpolation and
 * the GRN that it stands for, halfway between knots. */
bool predictor_table_error(double *worst, Predictor *predictor, Error *error);
