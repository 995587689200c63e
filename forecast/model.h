/* A model stands alone: its job, its fit and its weights. docs/formats.md describes the file.
 * Start from {0}; free it whether or not loading succeeds. */
#pragma once

#include "checkpoints/safetensors.h"
#include "data/fit.h"
#include "forecast/about.h"
#include "forecast/tracking.h"
#include "model/network.h"

#define MAX_PARAMETERS 500000000

/* The time of the last outcome that went into something, through all of a model's ancestors. */
typedef struct Seen {
    Time trained;   /* the weights */
    Time scored;    /* the weights before the refit */
    Time validated; /* the choice of weights */
} Seen;

typedef struct Model {
    Job job;
    Fit fit;
    Network *network;
    float *weights;
    float *scored_weights; /* those before the refit, which the report scores; NULL without one */
    float *anchor;         /* [horizon, quantiles], added to the network's output */
    double *correction;    /* [horizon, quantiles], added after that by calibration */
    Tracking tracking;
    Seen seen;
    About about;
    char checksum[32]; /* of its file, once it has been saved or loaded */
} Model;

static inline int64_t model_outputs(const Model *model) {
    return (int64_t)model->job.horizon * model->job.quantiles.count;
}

/* Makes the network of the job and the finished fit, with weights of zero. */
bool model_build(Model *model, Error *error);

/* Zeroed room for one more set of weights. */
bool model_new_weights(float **weights, const Model *model, Error *error);

void model_store(TensorFile *file, const Model *model);
bool model_restore(Model *model, const TensorFile *file, Error *error);

bool model_save(Model *model, const char *path, Error *error);

/* `path` is a model, a checkpoint, or a run's folder. */
bool model_load(Model *model, const char *path, Error *error);

void model_free(Model *model);
