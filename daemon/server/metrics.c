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
    {"store_free_bytes", OF_DAEMON, "free_bytes", "The room that tftd.db has to grow in."},
    {"store_daily_growth_bytes", OF_DAEMON, "bytes_a_day", "How fast it has lately grown."},
    {"notify_failing", OF_DAEMON, "notify_error", "1 if a notice could not be delivered.", PRESENT},
    {"job_ok", OF_JOB, "check.ok", "1 if `tftctl check` passes."},
    {"job_broken", OF_JOB, "error", "1 if the job's file cannot be used.", PRESENT},
    {"job_next_run_timestamp_seconds", OF_JOB, "next_run_at", "When the job is next due."},
    {"job_last_success_timestamp_seconds", OF_JOB, "last_success_at", "When a run last succeeded."},
    {"job_pinned", OF_JOB, "pinned", "1 if a model is pinned."},
    {"job_publishing_baseline", OF_JOB, "baseline",
     "1 if the baseline is published, as the network did worse."},
    {"device_fallback", OF_JOB, "device_fallback",
     "1 if the last training had to give up a GPU, or to step down on it.", PRESENT},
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
    {"live_var_outcomes", OF_JOB, "publication.var_outcomes",
     "Outcomes of the last 250 origins' VaR, at its highest level and first step."},
    {"live_var_exceptions", OF_JOB, "publication.var_exceptions", "Those that exceeded it."},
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

static void write_head(GString *text, const char *name, const char *type, const char *help) {
    g_string_append_printf(text, "# HELP tftd_%s %s\n# TYPE tftd_%s %s\n", name, help, name, type);
}

typedef struct Label {
    const char *name, *value;
} Label;

/* The labels end with {0}. */
static void write_sample(GString *text, const char *name, const Label *labels, double x) {
    g_string_append_printf(text, "tftd_%s", name);
    for (const Label *label = labels; label->name; label++) {
        g_autoptr(GString) value = g_string_new(label->value);
        g_string_replace(value, "\\", "\\\\", 0);
        g_string_replace(value, "\"", "\\\"", 0);
        g_string_replace(value, "\n", "\\n", 0);
        g_string_append_printf(text, "%c%s=\"%s\"", label == labels ? '{' : ',', label->name,
                               value->str);
    }
    g_string_append_printf(text, "%s %.15g\n", labels->name ? "}" : "", x);
}

static double read_figure(const json_t *object, const struct Metric *metric) {
    const json_t *value = json_at(object, metric->path);
    Time time = 0;
    if (metric->reading == AGE) {
        bool known = json_is_string(value) && time_parse(&time, NULL, json_string_value(value));
        return known ? floor(clock_now()) - (double)time : NAN;
    }
    if (metric->reading == PRESENT) {
        return json_is_string(value);
    }
    return json_is_boolean(value) ? json_is_true(value) : json_figure_value(value);
}

/* `objects` are those of the metric's scope. */
static void write_metric(GString *text, const struct Metric *metric, const json_t *objects) {
    static const char *const labels[] = {[OF_JOB] = "name", [OF_GPU] = "bus_id"};
    const char *label = labels[metric->scope];
    bool headed = false;
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        double x = read_figure(object, metric);
        if (isnan(x)) {
            continue;
        }
        if (!headed) {
            write_head(text, metric->name, "gauge", metric->help);
            headed = true;
        }
        write_sample(text, metric->name,
                     (Label[]){{label, json_string_value(json_object_get(object, label))}, {0}}, x);
    }
}

static void write_job_state(GString *text, const char *name, const JobState *job, RunState state,
                            double x) {
    write_sample(text, name, (Label[]){{"name", job->name}, {"state", run_state_names[state]}, {0}},
                 x);
}

static void write_run_state(GString *text, const char *name, const JobState *job) {
    const Run *run = job->active ? job->active : job->server->runs;
    while (run && (run->job != job || run->experiment)) {
        run = run->next;
    }
    for (RunState state = 0; state < RUN_STATE_COUNT; state++) {
        write_job_state(text, name, job, state, run && run->state == state);
    }
}

static void write_ended_runs(GString *text, const char *name, const JobState *job) {
    for (RunState state = RUN_SUCCEEDED; state < RUN_STATE_COUNT; state++) {
        write_job_state(text, name, job, state, (double)job->ended[state]);
    }
}

static void write_of_job(GString *text, const char *name, const JobState *job, double x) {
    write_sample(text, name, (Label[]){{"name", job->name}, {0}}, x);
}

static void write_restarts(GString *text, const char *name, const JobState *job) {
    write_of_job(text, name, job, (double)job->restarts);
}

static void write_failures(GString *text, const char *name, const JobState *job) {
    write_of_job(text, name, job, (double)job->publishing.failures);
}

static void write_delays(GString *text, const char *name, const JobState *job) {
    g_autofree char *bucket = g_strconcat(name, "_bucket", NULL);
    g_autofree char *sum = g_strconcat(name, "_sum", NULL);
    g_autofree char *count = g_strconcat(name, "_count", NULL);
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
        char bound[16] = "+Inf";
        if (isfinite(histogram_bounds[i])) {
            snprintf(bound, sizeof bound, "%g", histogram_bounds[i]);
        }
        write_sample(text, bucket, (Label[]){{"name", job->name}, {"le", bound}, {0}},
                     (double)job->delays.counts[i]);
    }
    write_of_job(text, sum, job, job->delays.sum);
    write_of_job(text, count, job, (double)job->delays.counts[HISTOGRAM_BUCKETS - 1]);
}

/* Those that are not in the API's status. */
static const struct Family {
    const char *name, *type, *help;
    void (*write)(GString *text, const char *name, const JobState *job);
} families[] = {
    {"run_state", "gauge", "1 for the state of the job's newest run, experiments apart.",
     write_run_state},
    {"runs_total", "counter", "Runs that have ended.", write_ended_runs},
    {"worker_restarts_total", "counter", "Workers resumed after a crash or a hang.",
     write_restarts},
    {"publication_failures_total", "counter", "Publications that failed.", write_failures},
    {"publication_delay_seconds", "histogram", "From a commit of new bars to their publication.",
     write_delays},
};

void metrics_write(GString *text, const Server *server) {
    json_auto_t *daemon = json_pack("[o]", describe_status(server));
    const json_t *status = json_array_get(daemon, 0);
    const json_t *scopes[] = {[OF_DAEMON] = daemon,
                              [OF_JOB] = json_object_get(status, "jobs"),
                              [OF_GPU] = json_object_get(status, "gpus")};
    write_head(text, "build_info", "gauge", "The version.");
    write_sample(text, "build_info", (Label[]){{"version", TFTD_VERSION}, {0}}, 1);
    for (int i = 0; i < COUNT_OF(metrics); i++) {
        write_metric(text, &metrics[i], scopes[metrics[i].scope]);
    }
    for (const struct Family *family = families; family < families + COUNT_OF(families); family++) {
        write_head(text, family->name, family->type, family->help);
        for (const JobState *job = server->jobs; job; job = job->next) {
            if (job->on_disk) {
                family->write(text, family->name, job);
            }
        }
    }
}
