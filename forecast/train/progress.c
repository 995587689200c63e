/* How far a run has come, and telling whoever watches it. */
#include <inttypes.h>

#include "base/macros.h"
#include "base/system.h"
#include "forecast/train/training.h"

#define TELL_SECONDS 0.2

/* A warm model may be at its best at once, but has still to see the last dates. */
int64_t training_refit_steps(const Training *run) {
    bool warm = run->model.about.ancestry != NULL;
    return MAX(run->state.best_step, warm ? MIN(run->epoch_steps, run->total_steps) : 0);
}

int64_t training_last_step(const Training *run) {
    return run->state.phase == PHASE_TRAINING ? run->total_steps : training_refit_steps(run);
}

static json_t *describe_progress(const Training *run, const char *activity) {
    const TrainingState *s = &run->state;
    const json_t *last = json_array_get(s->history, json_array_size(s->history) - 1);
    double each = s->step_seconds / s->timed_steps;
    double left = (double)(training_last_step(run) - s->clock.step) * each;
    if (s->phase == PHASE_TRAINING) { /* validation is part of the wait */
        left = (double)(training_last_step(run) - s->clock.step) * training_seconds(run) /
               (double)s->clock.step;
    }
    double limit = run->model.job.training.max_time;
    return json_pack(
        "{ss so sI sI so so so so so so so so sI sI sI sI ss ss}", "activity", activity,
        "mean_loss", json_figure(json_figure_at(last, "loss")), "step", (json_int_t)s->clock.step,
        "total_steps", (json_int_t)training_last_step(run), "epoch",
        json_figure((double)s->clock.step / (double)run->epoch_steps), "loss",
        json_figure(s->clock.loss > 0 ? s->clock.loss : NAN), "validation_loss",
        json_figure(json_figure_at(last, "validation_loss")), "best_loss",
        json_figure(s->best_loss), "baseline_loss", json_figure(s->baseline_loss), "sharpe",
        json_figure(s->sharpe), "windows_per_second", json_figure(run->batch / each),
        "seconds_left",
        json_figure(limit > 0 ? fmax(fmin(left, limit - training_seconds(run)), 0) : left),
        "validations",
        (json_int_t)(!last ? 0 : 1 + CEIL_DIV(s->validated_step, run->validation_interval)),
        "skipped_steps", (json_int_t)s->skipped + s->clock.skipped, "layout_copies",
        (json_int_t)run->layout_copies, "memory", (json_int_t)system_memory_used(), "device",
        ops_info(run->ops)->name, "bus_id", ops_info(run->ops)->bus_id);
}

bool training_is_asked_to_stop(const Training *run) {
    return run->request.watcher.stop && *run->request.watcher.stop;
}

bool training_stop_here(const Training *run, Error *error) {
    return error_stopped(error, "stopped at step %" PRId64 "; go on with --resume",
                         run->state.clock.step);
}

bool training_tell(Training *run, const char *activity, bool at_once, Error *error) {
    const Watcher *watcher = &run->request.watcher;
    if (watcher->on_progress && (at_once || clock_monotonic() - run->told >= TELL_SECONDS)) {
        json_t *progress = describe_progress(run, activity);
        if (run->share_done > 0) {
            json_put(&progress, "share_done", json_real(run->share_done));
        }
        watcher->on_progress(watcher->context, progress);
        json_decref(progress);
        run->told = clock_monotonic();
    }
    return ops_ranks(run->ops) || !training_is_asked_to_stop(run) || training_stop_here(run, error);
}
