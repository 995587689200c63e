#include "daemon/server/metrics.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/version.h"
#include "daemon/server/describe.h"
#include "daemon/server/runs.h"

typedef enum Scope { OF_DAEMON, OF_JOB, OF_GPU } Scope;

/* How the member at the path becomes a number. */
typedef enum Reading { PLAIN, PRESENT, AGE } Reading;

static const struct Metric {
    const char *name;
    Scope scope;
    const char *path, *help;
    Reading reading;
} metrics[] = {
    {"start_timestamp_seconds", OF_DAEMON, "started_at", "When the daemon started."},
    {"resident_memory_bytes", OF_DAEMON, "memory", "The daemon's resident memory."},
    {"store_failing", OF_DAEMON, "error", "1 if the last write to tftd.db failed.", PRESENT},
    {"job_ok", OF_JOB, "check.ok", "1 if `tftctl check` passes."},
    {"job_broken", OF_JOB, "error", "1 if the job's file cannot be used.", PRESENT},
    {"job_next_run_timestamp_seconds", OF_JOB, "next_run_at", "When the job is next due."},
    {"job_last_success_timestamp_seconds", OF_JOB, "last_success_at", "When a run last succeeded."},
    {"job_pinned", OF_JOB, "pinned", "1 if a model is pinned."},
    {"job_publishing_baseline", OF_JOB, "baseline",
     "1 if the baseline is published, as the network did worse."},
    {"model_skill_ratio", OF_JOB, "model.skill",
     "One less the model's test loss over the baseline's."},
    {"model_coverage_ratio", OF_JOB, "model.coverage",
     "Test outcomes between the outer quantiles."},
    {"model_training_data_age_seconds", OF_JOB, "model.trained_through",
     "The age of the last outcome that the model trained on.", AGE},
    {"data_age_seconds", OF_JOB, "publication.newest",
     "The age of the newest bar that was forecast from.", AGE},
    {"forecast_age_seconds", OF_JOB, "publication.published_at",
     "The age of the newest publication.", AGE},
    {"forecast_symbols", OF_JOB, "publication.symbols", "Symbols in the newest publication."},
    {"forecast_flagged_symbols", OF_JOB, "publication.flagged_symbols",
     "Those whose status is not ok."},
    {"publication_failing", OF_JOB, "publication_error", "1 if the last publication failed.",
     PRESENT},
    {"live_loss", OF_JOB, "publication.loss", "Mean pinball loss of the last 90 days' forecasts."},
    {"live_baseline_loss", OF_JOB, "publication.baseline_loss",
     "The baseline's, on the same outcomes."},
    {"live_coverage_ratio", OF_JOB, "publication.coverage",
     "Their outcomes between the outer quantiles."},
    {"live_outcomes", OF_JOB, "publication.outcomes", "The outcomes behind those two figures."},
    {"run_step", OF_JOB, "active_run.progress.step", "The active run's step."},
    {"run_planned_steps", OF_JOB, "active_run.progress.total_steps", "The steps that it plans."},
    {"run_epoch", OF_JOB, "active_run.progress.epoch", "Its passes over the data."},
    {"run_loss", OF_JOB, "active_run.progress.loss",
     "Its last batch's loss, in the network's units."},
    {"run_validation_loss", OF_JOB, "active_run.progress.validation_loss",
     "Its last validation loss."},
    {"run_baseline_loss", OF_JOB, "active_run.progress.baseline_loss",
     "The baseline's validation loss."},
    {"run_sharpe", OF_JOB, "active_run.progress.sharpe", "Its Sharpe ratio on validation dates."},
    {"run_windows_per_second", OF_JOB, "active_run.progress.windows_per_second", "Its speed."},
    {"run_remaining_seconds", OF_JOB, "active_run.progress.seconds_left",
     "Its estimate of the time left."},
    {"run_skipped_steps", OF_JOB, "active_run.progress.skipped_steps",
     "Its steps with a gradient that was not finite."},
    {"run_layout_copies", OF_JOB, "active_run.progress.layout_copies",
     "Layout copies in its steps; there should be none."},
    {"run_resident_memory_bytes", OF_JOB, "active_run.progress.memory",
     "Its worker's resident memory."},
    {"gpu_utilization_ratio", OF_GPU, "utilization", "The share of time that a kernel ran."},
    {"gpu_memory_used_bytes", OF_GPU, "memory_used", "GPU memory in use."},
    {"gpu_memory_capacity_bytes", OF_GPU, "memory_total", "GPU memory in all."},
    {"gpu_temperature_celsius", OF_GPU, "temperature", "The GPU's temperature."},
    {"gpu_power_watts", OF_GPU, "power", "The GPU's power draw."},
};

static void write_head(Text *text, const char *name, const char *help) {
    text_printf(text, "# HELP tftd_%s %s\n# TYPE tftd_%s %s\n", name, help, name,
                text_ends_with(name, "_total") ? "counter" : "gauge");
}

/* `label` may be NULL, and so may `state`. */
static void write_sample(Text *text, const char *name, const char *label, const char *value,
                         const char *state, double x) {
    text_printf(text, "tftd_%s", name);
    if (label) {
        text_printf(text, "{%s=\"", label);
        for (; *value; value++) {
            text_append(text, "\\", strchr("\\\"\n", *value) != NULL);
            text_append(text, *value == '\n' ? "n" : value, 1);
        }
        text_printf(text, "%s%s\"}", state ? "\",state=\"" : "", state ? state : "");
    }
    text_printf(text, " %.15g\n", x);
}

static double read_figure(const json_t *object, const struct Metric *metric) {
    const json_t *value = json_at(object, metric->path);
    Time time = 0;
    if (metric->reading == AGE) {
        bool known = json_is_string(value) && time_parse(&time, NULL, json_string_value(value));
        return known ? floor(clock_now()) - (double)time : NAN;
    }
    return metric->reading == PRESENT ? json_is_string(value)
           : json_is_boolean(value)   ? json_is_true(value)
                                      : json_figure_value(value);
}

static void write_metric(Text *text, const struct Metric *metric, const json_t *status) {
    static const char *const lists[] = {[OF_JOB] = "jobs", [OF_GPU] = "gpus"};
    static const char *const labels[] = {[OF_JOB] = "name", [OF_GPU] = "bus_id"};
    const json_t *list = metric->scope == OF_DAEMON ? NULL : json_at(status, lists[metric->scope]);
    const char *label = labels[metric->scope];
    bool headed = false;
    for (size_t i = 0; i < (label ? json_array_size(list) : 1); i++) {
        const json_t *object = label ? json_array_get(list, i) : status;
        double x = read_figure(object, metric);
        if (!isnan(x) && !headed) {
            write_head(text, metric->name, metric->help);
            headed = true;
        }
        if (!isnan(x)) {
            write_sample(text, metric->name, label, label ? json_text_at(object, label, "") : "",
                         NULL, x);
        }
    }
}

static void write_run_states(Text *text, const Server *server) {
    write_head(text, "run_state", "1 for the state of the job's newest run.");
    for (const JobState *job = server->jobs; job; job = job->next) {
        const Run *run = job->active ? job->active : server->runs;
        while (run && run->job != job) {
            run = run->next;
        }
        for (RunState state = 0; job->on_disk && state < RUN_STATE_COUNT; state++) {
            write_sample(text, "run_state", "name", job->name, run_state_names[state],
                         run && run->state == state);
        }
    }
    write_head(text, "runs_total", "Runs that have ended.");
    for (const JobState *job = server->jobs; job; job = job->next) {
        for (RunState state = RUN_SUCCEEDED; job->on_disk && state < RUN_STATE_COUNT; state++) {
            write_sample(text, "runs_total", "name", job->name, run_state_names[state],
                         (double)job->ended[state]);
        }
    }
}

static void write_count(Text *text, const Server *server, const char *name, size_t offset,
                        const char *help) {
    write_head(text, name, help);
    for (const JobState *job = server->jobs; job; job = job->next) {
        if (job->on_disk) {
            write_sample(text, name, "name", job->name, NULL,
                         (double)*(const int64_t *)((const char *)job + offset));
        }
    }
}

void metrics_write(Text *text, const Server *server) {
    json_t *status = describe_status(server);
    text->failed |= !status;
    write_head(text, "build_info", "The version.");
    write_sample(text, "build_info", "version", TFTD_VERSION, NULL, 1);
    for (int i = 0; i < COUNT_OF(metrics); i++) {
        write_metric(text, &metrics[i], status);
    }
    write_run_states(text, server);
    write_count(text, server, "worker_restarts_total", offsetof(JobState, restarts),
                "Workers resumed after a crash or a hang.");
    write_count(text, server, "publication_failures_total", offsetof(JobState, publishing.failed),
                "Publications that failed.");
    json_decref(status);
}
