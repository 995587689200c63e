/* The labels, the source of windows and the trainer, for each network of a run. */
#include <glib.h>

#include "base/system.h"
#include "forecast/train/training.h"
#include "forecast/window.h"

#define FORGETTING 0.02f
enum { LEAST_LABELLED = 1 << 20, MOST_WINDOW_FLOATS = 1 << 25 };

static int64_t window_rows(const Training *run) {
    return run->model.job.lookback + run->model.job.horizon;
}

/* A run that ends within its first epoch has labels for no more windows than it can draw. */
static int64_t labelled_windows(const Training *run) {
    int64_t most = MAX(run->total_steps * run->batch, LEAST_LABELLED);
    if (window_has_step_inputs(&run->model)) {
        most = MIN(most, MAX(MOST_WINDOW_FLOATS / (window_rows(run) * run->model.fit.feature_count),
                             run->batch));
    }
    return MIN(run->training.count, most);
}

HostSource training_source(const Training *run) {
    HostSource source = {.values = run->data.panel.inputs,
                         .labels = run->labels,
                         .rows = run->data.panel.rows,
                         .windows = labelled_windows(run)};
    if (window_has_step_inputs(&run->model)) {
        source.values = run->windows;
        source.rows = source.windows * window_rows(run);
    }
    return source;
}

int32_t *training_origins(const Training *run) {
    return run->last_rows ? run->last_rows : run->training.rows;
}

static void copy_windows(Training *run) {
    const Panel *panel = &run->data.panel;
    int64_t floats = window_rows(run) * run->model.fit.feature_count;
    Window window = window_create(panel);
    run->windows = g_renew(float, run->windows, run->training.count *floats);
    run->last_rows = g_renew(int32_t, run->last_rows, run->training.count);
    for (int64_t i = 0; i < run->training.count; i++) {
        int64_t row = run->training.rows[i];
        window_fill(&window, &run->model, panel, panel_symbol_of(panel, row), row);
        window_copy(run->windows + i * floats, &window, panel, row);
        run->last_rows[i] = (int32_t)(i * window_rows(run) + run->model.job.lookback - 1);
    }
    window_free(&window);
}

void training_label(Training *run, Time until) {
    origins_thin(&run->training, labelled_windows(run));
    run->labels = g_renew(float, run->labels, run->training.count * run->model.job.horizon);
    Time last = window_labels(run->labels, &run->model, &run->data.panel, &run->training, until);
    run->model.seen.trained = MAX(run->model.seen.trained, last);
    if (window_has_step_inputs(&run->model)) {
        copy_windows(run);
    }
}

static bool make_trainer(Training *run, const HostSource *host, Error *error) {
    const Model *model = &run->model;
    const Job *job = &model->job;
    run->source = source_share(run->ops, &model->network->shape, host);
    run->origins =
        ops_share(run->ops, tensor_wrap(training_origins(run), DTYPE_I32, SHAPE(host->windows)));
    TrainerOptions options = {
        .batch = run->batch,
        .source = run->source.views,
        .origins = run->origins,
        .anchor = model->anchor,
        .dropout = (float)job->model.dropout,
        .forgetting = FORGETTING,
        .adam = {.learning_rate = (float)job->training.learning_rate,
                 .weight_decay = (float)job->training.weight_decay,
                 .clip = (float)job->training.clip,
                 .average = (float)job->training.average,
                 .warmup_steps = MIN(run->total_steps / 20, 500),
                 .total_steps = MAX(run->total_steps, 1)},
    };
    run->trainer = trainer_create(run->ops, model->network, &options, error);
    if (!run->trainer) {
        return false;
    }
    const Source *views = &run->source.views;
    if (window_has_step_inputs(model)) {
        run->panel = forecaster_share(run->ops, model, &run->data.panel);
        views = &run->panel.views;
    }
    run->validator =
        forecaster_create(run->ops, model, &run->data.panel, views, run->sample.count, error);
    return run->validator != NULL;
}

void training_unequip(Training *run) {
    if (!run->ops) {
        return;
    }
    g_clear_pointer(&run->validator, forecaster_destroy);
    g_clear_pointer(&run->trainer, trainer_destroy);
    ops_unshare(run->ops, &run->origins);
    source_unshare(run->ops, &run->source);
    source_unshare(run->ops, &run->panel);
}

bool training_memory(int64_t *bytes, Training *run, Error *error) {
    static const float unread = 0;
    const DeviceInfo *device = ops_info(run->ops);
    int64_t before = ops_counters(run->ops).allocated_bytes;
    HostSource host = training_source(run);
    int64_t floats = host.windows * run->model.job.horizon;
    host.labels = &unread;
    if (!host.values) {
        host.values = &unread;
        floats += host.rows * run->model.fit.feature_count;
    }
    ops_rehearse(run->ops, true);
    bool ok = make_trainer(run, &host, error);
    training_unequip(run);
    ops_rehearse(run->ops, false);
    *bytes = ops_counters(run->ops).allocated_bytes - before;
    if (device->device == DEVICE_CPU) { /* which also holds the panel, the windows and the labels */
        *bytes += system_memory_used() + floats * (int64_t)sizeof(float);
    }
    if (ok && *bytes > device->memory) {
        return error_input(error,
                           "training needs %.0f MB and %s has %.0f MB; lower "
                           "training.batch, model.hidden, lookback or data.history",
                           (double)*bytes / 1e6, device->name, (double)device->memory / 1e6);
    }
    return ok;
}

bool training_equip(Training *run, Error *error) {
    Seen *seen = &run->model.seen;
    training_unequip(run);
    if (run->state.phase == PHASE_REFITTING) {
        origins_free(&run->training);
        run->training = origins_to_learn_from(&run->data.panel, TIME_MIN, TIME_MAX);
        training_label(run, TIME_MAX);
    } else {
        training_label(run, run->data.split.validation);
        seen->scored = seen->trained;
        seen->validated = MAX(seen->validated, run->data.split.test - 1);
    }
    HostSource host = training_source(run);
    return make_trainer(run, &host, error);
}
