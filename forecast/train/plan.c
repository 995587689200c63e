/* Effort goes where it pays. A job that states a length gets just that. Any other gets a short run
 * first; more networks and a refit follow only if validation shows that the first one gains. */
#include "base/json.h"
#include "forecast/train/training.h"

/* This many epochs, within these numbers of steps; it stops once two thirds have brought nothing.
 */
#define DEFAULT_EPOCHS 4
#define LEAST_DEFAULT_STEPS 600
#define MOST_DEFAULT_STEPS 1500

/* By so many steps it must have taken this share off the regression's loss, or it is set aside.
 * Within a day there is more to find, and it may take longer to show. */
#define LEAST_GAIN 0.001
enum { TRIAL_STEPS = 500, INTRADAY_TRIAL_STEPS = 1000 };

#define WORTHWHILE_GAIN 0.01 /* of the regression's loss */
#define AMPLE_WINDOWS                                                                              \
    (1 << 20) /* one network sees none of so many twice, and has no noise to learn */
enum { DEFAULT_ENSEMBLE = 3, LEAST_BATCH = 32, LEAST_EPOCH_STEPS = 64 };

enum { VALIDATIONS = 12, VALIDATIONS_PER_EPOCH = 3, LEAST_INTERVAL = 10, LEAST_SAMPLE = 4096 };

static bool has_max_steps(const Job *job) {
    return json_is_number(json_at(job->document, "training.max_steps"));
}

static bool states_length(const Job *job) {
    return has_max_steps(job) || job->training.epochs > 0;
}

static int64_t count_steps(const Job *job, int64_t epoch_steps) {
    if (!states_length(job)) {
        return CLAMP(DEFAULT_EPOCHS * epoch_steps, LEAST_DEFAULT_STEPS, MOST_DEFAULT_STEPS);
    }
    int64_t by_epochs = job->training.epochs > 0 ? job->training.epochs * epoch_steps : INT64_MAX;
    return has_max_steps(job) ? MIN(by_epochs, job->training.max_steps) : by_epochs;
}

/* One origin a day gives few windows, and whole batches of them would be the same few over again.
 */
static int64_t choose_batch(const Job *job, int64_t windows) {
    if (states_length(job) || job->origins.count == 0) {
        return job->training.batch;
    }
    return MIN(job->training.batch, MAX(windows / LEAST_EPOCH_STEPS, LEAST_BATCH));
}

static bool has_few_windows(const Training *run) {
    return run->batch < run->model.job.training.batch;
}

void training_plan_steps(Training *run) {
    const Job *job = &run->model.job;
    run->batch = choose_batch(job, run->training.count);
    run->epoch_steps = CEIL_DIV(run->training.count, run->batch);
    run->total_steps = count_steps(job, run->epoch_steps);
    run->patience = job->training.patience * run->epoch_steps;
    if (!states_length(job)) {
        int64_t most = run->total_steps * 2 / 3;
        run->patience = has_few_windows(run) ? most : MIN(run->patience, most);
    }
    int64_t interval = run->total_steps / VALIDATIONS;
    if (!has_few_windows(run)) {
        interval = MIN(interval, run->epoch_steps / VALIDATIONS_PER_EPOCH);
    }
    run->validation_interval = MAX(interval, LEAST_INTERVAL);
    run->sample = origins_copy(&run->validation);
    origins_thin(&run->sample, MAX(run->validation_interval * run->batch / 2, LEAST_SAMPLE));
}

bool training_adds_nothing(const Training *run) {
    const Model *model = &run->model;
    const TrainingState *s = &run->state;
    if (states_length(&model->job) || has_few_windows(run) || !model->job.target.anchor) {
        return false;
    }
    if (model->job.model.ensemble > 1 || model->job.training.refit) {
        return false;
    }
    int64_t trial = interval_is_intraday(model->fit.interval) ? INTRADAY_TRIAL_STEPS : TRIAL_STEPS;
    return s->validated_step >= trial && s->best_loss > (1 - LEAST_GAIN) * s->regression_loss;
}

static bool is_worth_more(const Training *run) {
    const Job *job = &run->model.job;
    if (states_length(job) || job->training.max_time > 0) {
        return false;
    }
    if (run->training.count >= AMPLE_WINDOWS || run->data.panel.stride > 1) {
        return false;
    }
    if (has_few_windows(run)) { /* one network shows little of what the mean of several will gain */
        return run->state.best_step > 0;
    }
    return run->state.best_loss < (1 - WORTHWHILE_GAIN) * run->state.regression_loss;
}

int training_ensemble(const Training *run) {
    int stated = run->model.job.model.ensemble;
    if (stated > 0) {
        return stated;
    }
    return is_worth_more(run) ? DEFAULT_ENSEMBLE : 1;
}

bool training_refits(const Training *run) {
    const Job *job = &run->model.job;
    return json_is_boolean(json_at(job->document, "training.refit")) ? job->training.refit
                                                                     : is_worth_more(run);
}
