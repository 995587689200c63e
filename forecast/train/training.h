/* The inside of a run, for the files that make up forecast/train/train.h. */
#pragma once

#include "base/file.h"
#include "data/dataset.h"
#include "forecast/forecaster.h"
#include "forecast/train/request.h"
#include "model/trainer.h"

/* The first network is trained, and validation chooses its step. Any others of an ensemble then
 * join it, each trained from its own seed to that same step. A refit does so for all, on every
 * date. */
typedef enum Phase { PHASE_TRAINING, PHASE_JOINING, PHASE_REFITTING, PHASE_SCORING } Phase;

enum { REFIT_NO_STEPS = 1, REFIT_NO_TIME, REFIT_WORSE, REFIT_EXCUSE_COUNT };

/* With the model and the trainer's vectors, all that a checkpoint holds. */
typedef struct TrainingState {
    Phase phase;
    Clock clock;
    int64_t network;              /* of the ensemble, that is being trained */
    int64_t steps_before;         /* of the later networks that are done, and one more for each */
    int64_t steps_taken, skipped; /* in the training phase, once that has ended */
    int64_t best_step, validated_step;
    int64_t best_is_halved; /* its output is half of what the trainer gave */
    int64_t refit_excuse;   /* why a refit that was asked for is not there; or 0 */
    double best_loss, baseline_loss, regression_loss, sharpe;
    double validated_loss_sum; /* the clock's, at the last validation */
    double seconds;            /* of all earlier sittings */
    double step_seconds, timed_steps;
    json_t *history; /* an entry for each validation */
} TrainingState;

typedef struct Training {
    Ops *ops;
    TrainRequest request;
    Path checkpoints;
    Path unfinished; /* a file that is there from the first step until the report is written */
    Model model;     /* its weights are the best so far */
    float *first_weights;
    float *refitted; /* [ensemble]: those that the refit has done */
    float *average;  /* the trainer's, as last validated */
    bool halved;     /* and since then */
    Dataset data;
    TrainingState state;
    TensorFile resumed; /* the checkpoint, until the trainer has taken its vectors */

    Origins training, validation, test;
    Origins sample; /* of the validation windows; it picks the weights */
    int64_t batch;  /* windows in a step */
    int64_t total_steps, epoch_steps, validation_interval;
    int64_t patience;  /* in steps */
    double share_done; /* of the scoring */

    float *labels;
    float *windows; /* if inputs depend on the origin: each training window as rows of its own */
    int32_t *last_rows;         /* and where their origins are among those */
    SharedSource source, panel; /* the trainer's; and the validator's, if that is another */
    Tensor origins;
    Trainer *trainer;
    Forecaster *validator;

    double started, told, saved; /* by the monotonic clock */
    int64_t layout_copies;       /* made by training steps */
} Training;

/* setup.c. Reads the data, and makes the model: afresh, warm, or from a checkpoint. */
bool training_setup(Training *run, const Job *job, Error *error);
void training_free(Training *run);

/* equip.c. Labels the training windows with their outcomes before `until`, after thinning a great
 * many. */
void training_label(Training *run, Time until);
HostSource training_source(const Training *run);
int32_t *training_origins(const Training *run); /* their rows in that source */

/* Makes the labels and the trainer for the state's phase, and frees those of the one before. */
bool training_equip(Training *run, Error *error);
void training_unequip(Training *run);

/* Bytes that training will need on the device. */
bool training_memory(int64_t *bytes, Training *run, Error *error);

/* checkpoint.c. Looking sets `*found` and leaves the newest sound checkpoint in `resumed`. */
bool training_find_checkpoint(Training *run, bool *found, Error *error);
bool training_read_state(Training *run, Error *error);
bool training_restore_trainer(Training *run, Error *error);
bool training_save_checkpoint(Training *run, Error *error);

/* steps.c. Takes the steps of the training phase, and of the refit. */
bool training_steps(Training *run, Error *error);

/* plan.c. How long the first network trains; and, once it has, what else is worth doing. */
void training_plan_steps(Training *run);
bool training_adds_nothing(const Training *run);
int training_ensemble(const Training *run);
bool training_refits(const Training *run);

static inline uint32_t training_seed(const Training *run) {
    return (uint32_t)run->model.job.training.seed + 1000003U * (uint32_t)run->state.network;
}

/* progress.c. The steps of each later network, and of the phase that the run is in. */
int64_t training_refit_steps(const Training *run);
int64_t training_last_step(const Training *run);

bool training_is_asked_to_stop(const Training *run);
bool training_stop_here(const Training *run, Error *error); /* fails with ERROR_STOPPED */

/* Tells the watcher, unless it heard a moment ago. Fails with ERROR_STOPPED if it says to stop. */
bool training_tell(Training *run, const char *activity, bool at_once, Error *error);

/* summary.c. Calibrates and scores the model, and returns the report. */
json_t *training_report(Training *run, Error *error);

bool training_explain(json_t **report, Training *run, Error *error);

static inline double training_seconds(const Training *run) {
    return run->state.seconds + clock_monotonic() - run->started;
}
