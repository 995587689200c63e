/* A model stands alone: its job, its fit, its members and its networks. docs/formats.md describes
 * the file. Start from {0}; free it whether or not loading succeeds. */
#pragma once

#include "data/dataset.h"
#include "forecast/about.h"
#include "forecast/calibrate/state.h"
#include "forecast/members/members.h"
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
    Members *members;
    Term *step_inputs; /* [features]: the term of each that is of the family `step` */

    Network *network;
    int ensemble;          /* how many networks are averaged */
    float *weights;        /* [ensemble, model_weight_count()] */
    float *scored_weights; /* those before the refit, which the report scores; NULL without one */
    Time refit_from;       /* origins before this are forecast with the scored weights */
    float *anchor;         /* [horizon, quantiles], added to the network's output */

    double *correction; /* [horizon, quantiles], added after that by conformal calibration */
    CalibrationState calibration;
    Seen seen;
    About about;
    char checksum[32]; /* of its file, once it has been saved or loaded */
} Model;

static inline int64_t model_outputs(const Model *model) {
    return (int64_t)model->job.horizon * model->job.quantiles.count;
}

/* Of one network. */
static inline int64_t model_weight_count(const Model *model) {
    return params_size(&model->network->params);
}

static inline bool model_is_refitted_at(const Model *model, Time origin) {
    return model->scored_weights && origin >= model->refit_from;
}

/* The last outcome that the weights which serve an origin were trained on. */
static inline Time model_trained_through(const Model *model, Time origin) {
    return !model->scored_weights || origin >= model->refit_from ? model->seen.trained
                                                                 : model->seen.scored;
}

/* Completes the model's fit, and fits its members, on a loaded dataset. Then it makes one network
 * with weights of zero. The dataset is left ready to forecast from, and borrows the fit. */
bool model_fit(Model *model, Dataset *dataset, Error *error);

/* Makes a panel that has been derived with the model's fit ready to forecast from. */
void model_update(const Model *model, Panel *panel);

/* The bars before an origin that the regression looks at. */
int model_history(const Model *model);

/* Zeroed room for the weights of so many networks. */
float *model_new_weights(const Model *model, int networks);

/* The same file holds them all. */
void model_add_weights(TensorFile *file, const char *prefix, const Model *model,
                       const float *weights, int networks);
bool model_read_weights(float *weights, const TensorFile *file, const char *prefix,
                        const Model *model, int networks, Error *error);

void model_store(TensorFile *file, const Model *model);
bool model_restore(Model *model, const TensorFile *file, Error *error);

bool model_save(Model *model, const char *path, Error *error);

/* `path` is a model, a checkpoint, or a run's folder. */
bool model_load(Model *model, const char *path, Error *error);

void model_free(Model *model);
