/* All that happens before the first step. */
#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "base/system.h"
#include "base/text.h"
#include "forecast/train/training.h"
#include "forecast/train/warm.h"
#include "forecast/upgrade.h"

/* A job that states no length gets this many epochs, within these numbers of steps; and stops once
 * two thirds of that have brought nothing. */
#define DEFAULT_EPOCHS 4
#define LEAST_DEFAULT_STEPS 600
#define MOST_DEFAULT_STEPS 1500

#define FORGETTING 0.02f

enum { VALIDATIONS = 12, VALIDATIONS_PER_EPOCH = 3, LEAST_INTERVAL = 10, LEAST_SAMPLE = 4096 };
enum { LEAST_LABELLED = 1 << 20 };

/* `parent` is left loaded if the start is warm. */
static bool make_model(Training *run, Model *parent, Error *error) {
    Model *model = &run->model;
    bool warm = false;
    model->job = job_copy(&run->data.job);
    model->seen = (Seen){.trained = TIME_MIN, .scored = TIME_MIN, .validated = TIME_MIN};
    if (!warm_begin(&warm, model, parent, &run->request, &run->data, error)) {
        return false;
    }
    if (!warm) {
        model->fit = fit_take(&run->data.draft);
    }
    if (!dataset_fit(&run->data, &model->fit, error) || !model_build(model, error) ||
        !model_new_weights(&run->first_weights, model, error)) {
        return false;
    }
    if (warm) {
        warm_inherit(run->first_weights, model, parent);
    } else {
        network_initialise(run->first_weights, model->network, (uint32_t)model->job.training.seed,
                           model->job.target.anchor);
    }
    return true;
}

static bool start_afresh(Training *run, const Job *job, Error *error) {
    const TrainRequest *request = &run->request;
    if (!dataset_load(&run->data, job, request->as_of, error)) {
        return false;
    }
    if (!request->backtest && !dataset_check_future(&run->data, request->as_of, error)) {
        return false;
    }
    run->state = (TrainingState){.validated_step = -1,
                                 .best_loss = INFINITY,
                                 .baseline_loss = NAN,
                                 .sharpe = NAN,
                                 .history = json_array()};
    Model parent = {0};
    bool ok = run->state.history || error_memory(error);
    ok = ok && training_tell(run, "fitting", true, error);
    ok = ok && make_model(run, &parent, error);
    model_free(&parent);
    return ok;
}

static bool check_unchanged(const Training *run, Error *error) {
    const Model *saved = &run->model;
    uint64_t now = 0;
    uint64_t then = 0;
    if (!job_fingerprint(&now, &run->data.job, error) ||
        !job_fingerprint(&then, &saved->job, error)) {
        return false;
    }
    bool same_job = now == then; /* which lists the inputs, as they were resolved */
    const char *stored = tensor_file_get(&run->resumed, "data_fingerprint");
    return (same_job && stored && strcmp(stored, text_of_hash(run->data.fingerprint).text) == 0) ||
           error_input(error,
                       "the %s has changed since the checkpoint in %s; put it back, or "
                       "begin again with --restart",
                       same_job ? "data" : "job", run->request.folder);
}

static bool plan_steps(Training *run, Error *error) {
    const Job *job = &run->model.job;
    run->epoch_steps = CEIL_DIV(run->training.count, job->training.batch);
    bool limited = json_is_number(json_at(job->document, "training.max_steps"));
    int64_t by_default =
        CLAMP(DEFAULT_EPOCHS * run->epoch_steps, LEAST_DEFAULT_STEPS, MOST_DEFAULT_STEPS);
    run->total_steps = job->training.epochs ? job->training.epochs * run->epoch_steps
                       : limited            ? job->training.max_steps
                                            : by_default;
    run->total_steps = limited ? MIN(run->total_steps, job->training.max_steps) : run->total_steps;
    run->patience = job->training.patience * run->epoch_steps;
    if (!limited && !job->training.epochs) {
        run->patience = MIN(run->patience, run->total_steps * 2 / 3);
    }
    run->validation_interval =
        MAX(MIN(run->total_steps / VALIDATIONS, run->epoch_steps / VALIDATIONS_PER_EPOCH),
            LEAST_INTERVAL);
    if (!split_origins(&run->sample, &run->data.panel, run->data.split.validation,
                       run->data.split.test, error)) {
        return false;
    }
    origins_thin(&run->sample,
                 MAX(run->validation_interval * job->training.batch / 2, LEAST_SAMPLE));
    return true;
}

static bool find_part(Origins *origins, const char *name, const Panel *panel, Time from, Time until,
                      Error *error) {
    return split_origins(origins, panel, from, until, error) &&
           (origins->count > 0 ||
            error_input(
                error,
                "there is too little history: no window of %d bars has an outcome on the "
                "%s dates, which end at %s; add history, lower lookback, or change split",
                panel->job->lookback, name,
                time_brief(panel->grid[times_before(panel->grid, panel->grid_count, until) - 1])
                    .text));
}

static bool find_windows(Training *run, Error *error) {
    const Panel *panel = &run->data.panel;
    Split split = run->data.split;
    return find_part(&run->training, "training", panel, TIME_MIN, split.validation, error) &&
           find_part(&run->validation, "validation", panel, split.validation, split.test, error) &&
           find_part(&run->test, "test", panel, split.test, run->data.newest + 1, error) &&
           plan_steps(run, error);
}

static bool reload_data(Training *run, const Job *job, Time as_of, Error *error) {
    if (run->model.fit.screened) {
        return dataset_load(&run->data, job, as_of, error);
    }
    Job older = {0};
    bool ok = upgrade_job(&older, job, &run->model.job, error) &&
              dataset_load(&run->data, &older, as_of, error);
    job_free(&older);
    return ok;
}

static bool resume(Training *run, const Job *job, Error *error) {
    json_t *state = tensor_file_get_json(&run->resumed, "state");
    Time as_of = json_integer_at(state, "as_of");
    json_decref(state);
    if (!model_restore(&run->model, &run->resumed, error) ||
        !reload_data(run, job, MIN(as_of, run->request.as_of), error) ||
        !check_unchanged(run, error)) {
        return false;
    }
    job_free(&run->model.job); /* as it is now, its device or its time limit may differ */
    run->model.job = job_copy(&run->data.job);
    return training_read_state(run, error) && dataset_apply(&run->data, &run->model.fit, error);
}

static void forget_data(Training *run) {
    dataset_free(&run->data);
    model_free(&run->model);
    tensor_file_free(&run->resumed);
    json_decref(run->state.history);
    free(run->first_weights);
    run->first_weights = NULL;
    run->state = (TrainingState){0};
}

bool training_setup(Training *run, const Job *job, Error *error) {
    const TrainRequest *request = &run->request;
    bool resuming = false;
    const DeviceInfo *device = ops_info(run->ops);
    run->data.threads = device->device == DEVICE_CPU ? device->streams : system_cores();
    bool ok = (!request->folder || training_find_checkpoint(run, &resuming, error)) &&
              (!resuming || resume(run, job, error));
    if (!ok && request->restart && error->kind == ERROR_INPUT) {
        log_warning("beginning again: %s", error->message);
        forget_data(run);
        ok = true;
        resuming = false;
    }
    return ok && (resuming || start_afresh(run, job, error)) && find_windows(run, error);
}

/* A run that ends within its first epoch has labels for no more windows than it can draw. */
static int64_t labelled_windows(const Training *run) {
    return MIN(run->training.count,
               MAX(run->total_steps * run->model.job.training.batch, LEAST_LABELLED));
}

HostSource training_source(const Training *run) {
    return (HostSource){.values = run->data.panel.values,
                        .labels = run->labels,
                        .rows = run->data.panel.rows,
                        .windows = labelled_windows(run)};
}

bool training_label(Training *run, Time until, Error *error) {
    free(run->labels);
    origins_thin(&run->training, labelled_windows(run));
    if (!MEMORY_NEW(run->labels, run->training.count * run->model.job.horizon, error)) {
        return false;
    }
    split_labels(run->labels, &run->model.seen.trained, &run->data.panel, &run->training, until);
    return true;
}

static bool make_trainer(Training *run, const HostSource *host, Error *error) {
    const Job *job = &run->model.job;
    run->source = source_share(run->ops, &run->model.network->shape, host);
    run->origins =
        ops_share(run->ops, tensor_wrap(run->training.rows, DTYPE_I32, SHAPE(host->windows)));
    TrainerOptions options = {
        .batch = job->training.batch,
        .source = run->source.views,
        .origins = run->origins,
        .anchor = run->model.anchor,
        .dropout = (float)job->model.dropout,
        .forgetting = FORGETTING,
        .adam = {(float)job->training.learning_rate, (float)job->training.weight_decay,
                 (float)job->training.clip, (float)job->training.average,
                 MIN(run->total_steps / 20, 500), MAX(run->total_steps, 1)},
    };
    run->trainer = trainer_create(run->ops, run->model.network, &options, error);
    if (!run->trainer) {
        return false;
    }
    run->validator = forecaster_create(run->ops, &run->model, &run->data.panel, &run->source.views,
                                       run->sample.count, error);
    return run->validator != NULL;
}

void training_unequip(Training *run) {
    if (!run->ops) {
        return;
    }
    forecaster_destroy(run->validator);
    trainer_destroy(run->trainer);
    ops_unshare(run->ops, &run->origins);
    source_unshare(run->ops, &run->source);
    run->validator = NULL;
    run->trainer = NULL;
}

bool training_memory(int64_t *bytes, Training *run, Error *error) {
    static const float unread = 0;
    int64_t before = ops_counters(run->ops).allocated_bytes;
    HostSource host = training_source(run);
    host.labels = &unread;
    ops_rehearse(run->ops, true);
    bool ok = make_trainer(run, &host, error);
    training_unequip(run);
    ops_rehearse(run->ops, false);
    *bytes = ops_counters(run->ops).allocated_bytes - before;
    if (ops_info(run->ops)->device == DEVICE_CPU) { /* which also holds the panel and the labels */
        *bytes +=
            system_memory_used() + host.windows * run->model.job.horizon * (int64_t)sizeof(float);
    }
    return ok && (*bytes <= ops_info(run->ops)->memory ||
                  error_input(error,
                              "training needs %.0f MB and %s has %.0f MB; lower "
                              "training.batch, model.hidden, lookback or data.history",
                              (double)*bytes / 1e6, ops_info(run->ops)->name,
                              (double)ops_info(run->ops)->memory / 1e6));
}

bool training_equip(Training *run, Error *error) {
    const Panel *panel = &run->data.panel;
    bool refitting = run->state.phase == PHASE_REFITTING;
    Time until = refitting ? TIME_MAX : run->data.split.validation;
    Seen *seen = &run->model.seen;
    training_unequip(run);
    if (refitting) {
        free(run->training.rows);
        run->training = (Origins){0};
    }
    if ((refitting && !split_origins(&run->training, panel, TIME_MIN, until, error)) ||
        !training_label(run, until, error)) {
        return false;
    }
    if (!refitting) {
        seen->scored = seen->trained;
        seen->validated = MAX(seen->validated, run->data.split.test - 1);
    }
    HostSource host = training_source(run);
    return make_trainer(run, &host, error);
}

void training_free(Training *run) {
    training_unequip(run);
    forget_data(run);
    free(run->labels);
    free(run->average);
    free(run->training.rows);
    free(run->validation.rows);
    free(run->test.rows);
    free(run->sample.rows);
}
