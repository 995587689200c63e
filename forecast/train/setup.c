/* All that happens before the first step. */
#include "base/log.h"
#include "base/macros.h"
#include "base/sorted.h"
#include "base/system.h"
#include "base/text.h"
#include "data/derive.h"
#include "forecast/train/training.h"
#include "forecast/train/warm.h"
#include "forecast/upgrade/upgrade.h"
#include <glib.h>
#include <malloc.h>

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
    if (!model_fit(model, &run->data, error)) {
        return false;
    }
    run->first_weights = model_new_weights(model, 1);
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
                                 .regression_loss = NAN,
                                 .sharpe = NAN,
                                 .history = json_array()};
    Model parent = {0};
    bool ok = training_tell(run, "fitting", true, error);
    ok = ok && make_model(run, &parent, error);
    model_free(&parent);
    malloc_trim(0); /* fitting has freed much that training will not ask for */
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

static bool check_part(const Origins *origins, const char *name, const Panel *panel, Time until,
                       Error *error) {
    Time last = panel->grid[times_before(panel->grid, panel->grid_count, until) - 1];
    return origins->count > 0 ||
           error_input(error,
                       "there is too little history: no window of %d bars has an outcome on the "
                       "%s dates, which end at %s; add history, lower lookback, or change split",
                       panel->job->lookback, name, time_brief(last).text);
}

static bool find_windows(Training *run, Error *error) {
    const Panel *panel = &run->data.panel;
    Split split = run->data.split;
    run->training = origins_to_learn_from(panel, TIME_MIN, split.validation);
    run->validation = origins_to_score(panel, split.validation, split.test);
    run->test = origins_to_score(panel, split.test, TIME_MAX);
    if (!check_part(&run->training, "training", panel, split.validation, error) ||
        !check_part(&run->validation, "validation", panel, split.test, error) ||
        !check_part(&run->test, "test", panel, TIME_MAX, error)) {
        return false;
    }
    training_plan_steps(run);
    return true;
}

static bool reload_data(Training *run, const Job *given, Time as_of, Error *error) {
    Job job = {0};
    bool ok = upgrade_resumed_job(&job, given, &run->model.job, &run->resumed, error) &&
              dataset_load(&run->data, &job, as_of, error);
    job_free(&job);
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
    derive_apply(&run->data.panel, &run->model.fit);
    model_update(&run->model, &run->data.panel);
    return training_read_state(run, error);
}

static void forget_data(Training *run) {
    dataset_free(&run->data);
    model_free(&run->model);
    tensor_file_free(&run->resumed);
    json_decref(run->state.history);
    g_clear_pointer(&run->first_weights, g_free);
    g_clear_pointer(&run->refitted, g_free);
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

void training_free(Training *run) {
    training_unequip(run);
    forget_data(run);
    g_free(run->labels);
    g_free(run->windows);
    g_free(run->last_rows);
    g_free(run->average);
    origins_free(&run->training);
    origins_free(&run->validation);
    origins_free(&run->test);
    origins_free(&run->sample);
}
