#include "daemon/server/runs.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "config/schedule.h"
#include "daemon/server/record.h"
#include "daemon/server/tuning.h"

enum { MAX_LOG_BYTES = 1 << 20, MOST_QUEUED_EXPERIMENTS = 1000 };

const char *const run_state_names[] = {"queued", "running", "succeeded", "stopped",
                                       "failed", "skipped", NULL};

#define ENDS_EARLY (BIT(RUN_STOPPED) | BIT(RUN_FAILED))

static const unsigned next_states[RUN_STATE_COUNT] = {
    [RUN_QUEUED] = BIT(RUN_RUNNING) | BIT(RUN_SKIPPED) | ENDS_EARLY,
    [RUN_RUNNING] = BIT(RUN_QUEUED) | BIT(RUN_SUCCEEDED) | ENDS_EARLY,
    [RUN_STOPPED] = BIT(RUN_QUEUED),
    [RUN_FAILED] = BIT(RUN_QUEUED),
};

/* An experiment, or a run that has trained before, goes straight to training. */
static const unsigned next_stages[STAGE_COUNT] = {
    [STAGE_PREPARE] = BIT(STAGE_PROBE) | BIT(STAGE_TRAIN),
    [STAGE_PROBE] = BIT(STAGE_PUBLISH_FIRST),
    [STAGE_PUBLISH_FIRST] = BIT(STAGE_TRAIN),
    [STAGE_TRAIN] = BIT(STAGE_READ_REPORT),
    [STAGE_READ_REPORT] = BIT(STAGE_PUBLISH),
};

/* A run is running from its training on, and an experiment never publishes. */
static bool is_consistent(const Run *run) {
    if (!run_is_active(run)) {
        return !run->child && run->job->active != run;
    }
    if (run->experiment) {
        return run->job->active != run && run->stage != STAGE_PUBLISH &&
               run->stage != STAGE_PUBLISH_FIRST;
    }
    return run->job->active == run &&
           (run->state == RUN_RUNNING ? run->stage >= STAGE_TRAIN : run->stage <= STAGE_TRAIN);
}

void runs_enter(Run *run, RunState state) {
    assert(next_states[run->state] & BIT(state));
    run->state = state;
    run->dirty = true;
    if (!run->experiment) {
        run->job->active = run_is_active(run) ? run : NULL;
    }
    assert(is_consistent(run));
}

void runs_enter_stage(Run *run, Stage stage) {
    assert(next_stages[run->stage] & BIT(stage));
    run->stage = stage;
    assert(is_consistent(run));
}

Run *runs_find(const Server *server, int64_t id) {
    Run *run = server->runs;
    while (run && run->id != id) {
        run = run->next;
    }
    return run;
}

static bool is_waiting_experiment(const Run *run, const JobState *job) {
    return run->job == job && run->experiment && run_is_active(run);
}

Run *runs_first_experiment(const JobState *job) {
    Run *first = NULL;
    for (Run *run = job->server->runs; run; run = run->next) {
        if (is_waiting_experiment(run, job)) {
            first = run;
        }
    }
    return first;
}

Run *runs_current(const JobState *job) {
    return job->active ? job->active : runs_first_experiment(job);
}

static void forget_progress(Run *run) {
    marks_clear(&run->marks);
    run->progress = run_progress_read(NULL);
    json_decref(g_steal_pointer(&run->last_message));
    json_decref(g_steal_pointer(&run->curve));
}

void runs_free(Run *run) {
    forget_progress(run);
    g_free(run->job_name);
    g_free(run->document);
    g_free(run->changes);
    g_free(run->summary);
    g_free(run);
}

typedef struct LogLine {
    char *path, *text;
} LogLine;

static bool append_to_log(void *data, sqlite3 *db, Error *error) {
    (void)db;
    const LogLine *line = data;
    if (!folder_make(path_folder(line->path).text, error)) {
        return false;
    }
    FILE *log = fopen(line->path, "ae");
    if (!log) {
        return error_errno(error, ERROR_FAILED, "cannot write %s", line->path);
    }
    if (fseek(log, 0, SEEK_END) == 0 && ftell(log) <= MAX_LOG_BYTES) {
        fprintf(log, "%s\n", line->text);
    }
    return fclose(log) == 0 || error_errno(error, ERROR_FAILED, "cannot write %s", line->path);
}

static void on_logged(void *data, const Error *error) {
    LogLine *line = data;
    if (error) {
        log_error("%s", error->message);
    }
    g_free(line->path);
    g_free(line->text);
    g_free(line);
}

void runs_log(Run *run, const char *format, ...) {
    Server *server = run->job->server;
    char words[1400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    text_make_printable(words);
    g_autofree char *valid = g_utf8_make_valid(words, -1);
    LogLine *line = g_new(LogLine, 1);
    line->path = server_run_file(&server->settings, run->id, "log");
    line->text = g_strdup_printf("%s %s", time_format((Time)clock_now(), false).text, valid);
    task_queue_send(&server->logs, append_to_log, on_logged, line);
}

void runs_end(Run *run, RunState state, const Error *why) {
    runs_enter(run, state);
    run->ended_at = clock_now();
    run->exit_status = why->kind;
    g_strlcpy(run->message, why->message, sizeof run->message);
    forget_progress(run);
    run->job->ended[state]++;
    run->job->dirty = true; /* which has retention look at its runs */
    runs_log(run, "%s: %s", run_state_names[state], run->message);
    log_line(state == RUN_FAILED ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, "%s: run %" PRId64 " %s: %s",
             run->job->name, run->id, run_state_names[state], run->message);
    server_wake(run->job->server);
}

void runs_succeed(Run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Error reason = {0};
    error_write(&reason, ERROR_NONE, "%s%s%s", run->result.verdict,
                *run->result.verdict ? "; " : "", words);
    runs_end(run, RUN_SUCCEEDED, &reason);
}

bool runs_retry(Run *run, const Error *why) {
    JobState *job = run->job;
    bool has_time = run->scheduled && job->job.document &&
                    clock_now() < schedule_next(&job->job, &job->zone, run->queued_at);
    bool has_tries = run->retries < job->server->settings.worker.restarts;
    if (!why->kind || !why->passing || !(has_time || has_tries)) {
        return false;
    }
    double wait = server_backoff(job->server, run->retries++);
    run->not_before = clock_monotonic() + wait;
    g_strlcpy(run->message, why->message, sizeof run->message);
    runs_log(run, "trying again in %s, as %s", span_format(wait).text, why->message);
    log_warning("%s: run %" PRId64 " will try again, as %s", job->name, run->id, why->message);
    return true;
}

static bool check_room(const JobState *job, bool is_experiment, Error *error) {
    if (!is_experiment && job->active) {
        return error_set(error, "%s already has run %" PRId64 " %s; wait for it, or stop it",
                         job->name, job->active->id, run_state_names[job->active->state]);
    }
    int waiting = 0;
    for (const Run *run = job->server->runs; run; run = run->next) {
        waiting += is_waiting_experiment(run, job);
    }
    if (is_experiment && waiting >= MOST_QUEUED_EXPERIMENTS) {
        return error_set(error, "%s has %d experiments waiting; let some of them end", job->name,
                         waiting);
    }
    return true;
}

void runs_adopt(JobState *job, Run *run) {
    run->job = job;
    run->next = job->server->runs;
    run->plan = run_plan_read(run->document);
    run->result = run_result_read(run->summary);
    run->progress = run_progress_read(NULL);
    job->server->runs = run;
    if (run_is_active(run) && !run->experiment) {
        job->active = run;
    }
}

Run *runs_create(JobState *job, RunKind kind, const json_t *assignments, Error *error) {
    if (*job->fault && (kind != RUN_BY_SCHEDULE || !job->job.document)) {
        error_input(error, "%s", job->fault);
        return NULL;
    }
    if (!job->job.document) {
        error_input(error, "the job's file is gone; put it back and reload");
        return NULL;
    }
    if (!check_room(job, kind == RUN_EXPERIMENT, error)) {
        return NULL;
    }
    json_auto_t *changes = json_object();
    json_auto_t *document =
        tuning_apply(changes, &job->job, assignments, kind == RUN_EXPERIMENT, error);
    if (!document) {
        return NULL;
    }
    Run *run = g_new(Run, 1);
    *run = (Run){.id = ++job->server->last_run,
                 .job_name = g_strdup(job->name),
                 .scheduled = kind == RUN_BY_SCHEDULE,
                 .experiment = kind == RUN_EXPERIMENT,
                 .queued_at = clock_now(),
                 .document = record_dump(document),
                 .changes = record_dump(changes),
                 .dirty = true};
    runs_adopt(job, run);
    log_info("%s: run %" PRId64 " is queued %s", job->name, run->id,
             run->scheduled ? "by its schedule" : "by hand");
    return run;
}

bool runs_stop(Run *run, Error *error) {
    if (!run_is_active(run)) {
        return error_set(error, "run %" PRId64 " has ended already (%s)", run->id,
                         run_state_names[run->state]);
    }
    run->stop_asked = true;
    run->dirty = true;
    child_stop(run->child);
    return true;
}

bool runs_resume(Run *run, Error *error) {
    if (run->state != RUN_STOPPED && run->state != RUN_FAILED) {
        return error_set(error,
                         "run %" PRId64 " is %s; only one that stopped or failed can be resumed",
                         run->id, run_state_names[run->state]);
    }
    if (!check_room(run->job, run->experiment, error)) {
        return false;
    }
    run->stage = STAGE_PREPARE;
    runs_enter(run, RUN_QUEUED);
    run->scheduled = run->stop_asked = false;
    run->retries = 0;
    run->restarts = run->exit_status = 0;
    run->ended_at = run->not_before = 0;
    *run->message = '\0';
    return true;
}
