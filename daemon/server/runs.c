#include "daemon/server/runs.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "config/schedule.h"

enum { MAX_LOG_BYTES = 1 << 20 };

const char *const run_state_names[] = {"queued", "running", "succeeded", "stopped",
                                       "failed", "skipped", NULL};

#define ENDS_EARLY (BIT(RUN_STOPPED) | BIT(RUN_FAILED))

static const unsigned next_states[RUN_STATE_COUNT] = {
    [RUN_QUEUED] = BIT(RUN_RUNNING) | BIT(RUN_SKIPPED) | ENDS_EARLY,
    [RUN_RUNNING] = BIT(RUN_QUEUED) | BIT(RUN_SUCCEEDED) | ENDS_EARLY,
    [RUN_STOPPED] = BIT(RUN_QUEUED),
    [RUN_FAILED] = BIT(RUN_QUEUED),
};

Run *runs_find(const Server *server, int64_t id) {
    Run *run = server->runs;
    while (run && run->id != id) {
        run = run->next;
    }
    return run;
}

void runs_free(Run *run) {
    json_t *owned[] = {run->document, run->summary, run->marks, run->progress, run->curve};
    for (int i = 0; i < COUNT_OF(owned); i++) {
        json_decref(owned[i]);
    }
    free(run);
}

static bool append_to_log(Task *task, Error *error) {
    const char *path = json_text_at(task->in, "path", "");
    FILE *log = folder_make(path_folder(path).text, error) ? fopen(path, "ae") : NULL;
    bool ok = log && fseek(log, 0, SEEK_END) == 0 &&
              (ftell(log) > MAX_LOG_BYTES ||
               fprintf(log, "%s\n", json_text_at(task->in, "line", "")) > 0);
    ok = log && fclose(log) == 0 && ok;
    return ok || error_errno(error, ERROR_FAILED, "cannot write %s", path);
}

void runs_log(Run *run, const char *format, ...) {
    Server *server = run->job->server;
    char line[1400];
    int used = snprintf(line, sizeof line, "%s ", time_format((Time)clock_now(), false).text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + used, sizeof line - (size_t)used, format, arguments);
    va_end(arguments);
    text_make_printable(line);
    task_queue_send(&server->reads, append_to_log,
                    json_pack("{so so}", "path", server_run_file(server, run->id, "/log"), "line",
                              json_text(line)),
                    NULL, NULL);
}

void runs_enter(Run *run, RunState state) {
    assert(next_states[run->state] & BIT(state));
    run->state = state;
    run->dirty = true;
    run->job->active = run_is_active(run) ? run : NULL;
}

void runs_end(Run *run, RunState state, const Error *why) {
    runs_enter(run, state);
    run->ended_at = clock_now();
    run->exit_status = why->kind;
    snprintf(run->message, sizeof run->message, "%s", why->message);
    json_t **transient[] = {&run->marks, &run->progress, &run->curve};
    for (int i = 0; i < COUNT_OF(transient); i++) {
        json_decref(*transient[i]);
        *transient[i] = NULL;
    }
    run->job->ended[state]++;
    run->job->dirty = true; /* which has retention look at its runs */
    runs_log(run, "%s: %s", run_state_names[state], run->message);
    log_line(state == RUN_FAILED ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, "%s: run %" PRId64 " %s: %s",
             run->job->name, run->id, run_state_names[state], run->message);
}

bool runs_retry(Run *run, const Error *why) {
    JobState *job = run->job;
    bool has_time = run->scheduled && job->job.document &&
                    clock_now() < schedule_next(&job->job, &job->zone, run->queued_at);
    if (!why->kind || !why->passing ||
        (!has_time && run->retries >= job->server->settings.worker.restarts)) {
        return false;
    }
    double wait = server_backoff(job->server, run->retries++);
    run->not_before = clock_monotonic() + wait;
    snprintf(run->message, sizeof run->message, "%s", why->message);
    runs_log(run, "trying again in %s, as %s", span_format(wait).text, why->message);
    log_warning("%s: run %" PRId64 " will try again, as %s", job->name, run->id, why->message);
    return true;
}

static bool check_idle(const JobState *job, Error *error) {
    return !job->active ||
           error_set(error, "%s already has run %" PRId64 " %s; wait for it, or stop it", job->name,
                     job->active->id, run_state_names[job->active->state]);
}

static json_t *tuned_document(const JobState *job, const json_t *assignments, Error *error) {
    Job tuned = {.document = json_deep_copy(job->job.document)};
    bool ok = tuned.document || error_memory(error);
    for (size_t i = 0; ok && i < json_array_size(assignments); i++) {
        const char *assignment = json_string_value(json_array_get(assignments, i));
        ok = assignment
                 ? settings_assign(tuned.document, job_settings, assignment, true, error)
                 : error_input(error, "\"set\" must be a list of texts like \"training.epochs=5\"");
    }
    if (ok && job_parse(&tuned, tuned.document, error)) {
        return tuned.document;
    }
    job_free(&tuned);
    return NULL;
}

Run *runs_create(JobState *job, const json_t *assignments, bool scheduled, Error *error) {
    Server *server = job->server;
    Run *run = NULL;
    if (!job->job.document || (*job->fault && !scheduled)) {
        error_input(error, "%s",
                    *job->fault ? job->fault : "the job's file is gone; put it back and reload");
        return NULL;
    }
    json_t *document = check_idle(job, error) ? tuned_document(job, assignments, error) : NULL;
    if (!document || !MEMORY_NEW(run, 1, error)) {
        json_decref(document);
        return NULL;
    }
    *run = (Run){.next = server->runs,
                 .job = job,
                 .id = ++server->last_run,
                 .scheduled = scheduled,
                 .queued_at = clock_now(),
                 .document = document,
                 .dirty = true};
    server->runs = job->active = run;
    log_info("%s: run %" PRId64 " is queued %s", job->name, run->id,
             scheduled ? "by its schedule" : "by hand");
    return run;
}

bool runs_stop(Run *run, Error *error) {
    if (!run_is_active(run)) {
        return error_set(error, "run %" PRId64 " has ended already (%s)", run->id,
                         run_state_names[run->state]);
    }
    run->stop_asked = run->dirty = true;
    child_stop(run->child);
    return true;
}

bool runs_resume(Run *run, Error *error) {
    if (run->state != RUN_STOPPED && run->state != RUN_FAILED) {
        return error_set(error,
                         "run %" PRId64 " is %s; only one that stopped or failed can be resumed",
                         run->id, run_state_names[run->state]);
    }
    if (!check_idle(run->job, error)) {
        return false;
    }
    runs_enter(run, RUN_QUEUED);
    run->stage = STAGE_PREPARE;
    run->stop_asked = run->retries = 0;
    run->scheduled = run->restarts = run->exit_status = 0;
    run->ended_at = run->not_before = 0;
    *run->message = '\0';
    return true;
}
