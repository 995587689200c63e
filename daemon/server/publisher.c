/* Which model a job publishes from, and the worker that does it. A candidate is promoted only once
 * its forecasts are in the database. */
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "daemon/server/forecast_store.h"
#include "daemon/server/server.h"

static Run *candidate_of(const JobState *job) {
    return job->active && job->active->stage == STAGE_PUBLISH ? job->active : NULL;
}

static bool is_worse(const Run *run) {
    return strcmp(json_text_at(run->summary, "outcome", ""), "worse") == 0;
}

static void make_current(JobState *job, int64_t model) {
    job->previous = model == job->current ? job->previous : job->current;
    job->current = model;
    job->baseline = 0;
    job->dirty = true;
}

static void decide(Run *run) {
    JobState *job = run->job;
    const char *verdict = json_text_at(run->summary, "verdict", "");
    Error reason = {0};
    if (job->pinned) {
        error_write(&reason, ERROR_NONE, "%s; not promoted, as run %" PRId64 " is pinned", verdict,
                    job->current);
    } else if (run->id < job_serving(job)) {
        error_write(&reason, ERROR_NONE, "%s; not promoted, as run %" PRId64 " is newer", verdict,
                    job_serving(job));
    } else if (is_worse(run)) {
        error_write(&reason, ERROR_NONE, "%s; not promoted, and the baseline is published",
                    verdict);
        job->baseline = run->id;
    } else {
        error_write(&reason, ERROR_NONE, "%s; promoted, as the %s model", verdict,
                    job->current ? "fresher" : "first");
        make_current(job, run->id);
    }
    job->last_success = clock_now();
    memcpy(job->fingerprint, run->fingerprint, sizeof job->fingerprint);
    runs_end(run, RUN_SUCCEEDED, &reason);
}

static void start(JobState *job, int64_t model, bool baseline_only);

static void finish(JobState *job, const Error *why) {
    Run *candidate = candidate_of(job);
    bool was_candidate = candidate && candidate->id == job->publishing_model;
    bool fell_back = job->publishing_model == job->previous;
    job->publishing = false;
    job->publications_ended++;
    if (job->server->stopping && why->kind) {
        return;
    }
    if (why->kind) {
        job->failed_publications++;
        log_error("%s: cannot publish from run %" PRId64 ": %s", job->name, job->publishing_model,
                  why->message);
    }
    if (!fell_back) {
        snprintf(job->publication_fault, sizeof job->publication_fault, "%s",
                 why->kind ? why->message : "");
    }
    if (was_candidate) {
        candidate->busy = false;
        Error cause = *why;
        error_prefix(&cause, "publishing");
        why->kind ? runs_end(candidate, RUN_FAILED, &cause) : decide(candidate);
    } else if (why->kind && job->previous && !fell_back && !job->pinned) {
        log_warning("%s: publishing from the previous model, run %" PRId64, job->name,
                    job->previous);
        start(job, job->previous, job->baseline != 0);
    }
    server_advance(job->server);
}

static void on_appended(Task *task) {
    JobState *job = task->context;
    if (task->ok) {
        json_decref(job->publication);
        job->publication = json_incref(task->out);
    }
    finish(job, task->ok ? &(Error){0} : &task->error);
}

static void on_log(void *context, const char *line) {
    JobState *job = context;
    if (text_starts_with(line, "warning: ")) {
        log_warning("%s: %s", job->name, line + strlen("warning: "));
    }
}

static json_t *moment(double seconds) {
    return json_string(time_format((Time)seconds, false).text);
}

static void on_end(void *context, const Error *why) {
    JobState *job = context;
    Server *server = job->server;
    double keep = server->settings.keep.publications;
    server->helpers--;
    job->publisher = NULL;
    if (why->kind) {
        finish(job, why);
        return;
    }
    task_queue_send(&server->tasks, forecast_store_append,
                    json_pack("{so sI sb so so so}", "job", json_text(job->name), "model",
                              (json_int_t)job->publishing_model, "baseline",
                              job->publishing_baseline, "file",
                              server_run_file(server, job->publishing_model, "/publication.db"),
                              "now", moment(clock_now()), "expired",
                              keep > 0 ? moment(clock_now() - keep) : json_null()),
                    on_appended, job);
}

/* An older model reads the database and the holidays that the job has now. */
static json_t *words_for(const JobState *job, int64_t model, bool baseline_only) {
    const Server *server = job->server;
    json_t *words = json_pack("[ssoso]", server->worker.text, "publish",
                              server_run_file(server, model, "/model.safetensors"), "--out",
                              server_run_file(server, model, "/publication.db"));
    if (baseline_only) {
        json_push(&words, json_string("--baseline"));
    }
    if (job->publication) {
        json_push(&words, json_sprintf("--from=%s", json_text_at(job->publication, "newest", "")));
    }
    if (job->job.document) {
        char *holidays = json_dumps(job->job.data.holidays, JSON_COMPACT);
        json_push(&words, json_sprintf("--database=%s", job->job.data.database));
        json_push(&words, holidays ? json_sprintf("--set=data.holidays=%s", holidays) : NULL);
        free(holidays);
    }
    return words;
}

static void start(JobState *job, int64_t model, bool baseline_only) {
    job->publishing = true;
    job->publishing_model = model;
    job->publishing_baseline = baseline_only;
    job->publisher = server_start_child(job->server, words_for(job, model, baseline_only),
                                        (ChildEvents){NULL, on_log, on_end, job});
    job->server->helpers += job->publisher != NULL;
    if (!job->publisher) {
        finish(job, &(Error){ERROR_FAILED, "out of memory"});
    }
}

void publisher_advance(JobState *job) {
    Run *candidate = candidate_of(job);
    if (job->publishing || !server_has_room(job->server)) {
        return;
    }
    if (candidate && (job->pinned || candidate->id < job_serving(job))) {
        decide(candidate);
        job->wants_publication = true;
    } else if (candidate) {
        candidate->busy = true;
        job->wants_publication = false;
        start(job, candidate->id, is_worse(candidate));
        return;
    }
    bool wanted = job->wants_publication && job_serving(job);
    job->wants_publication = false;
    if (wanted) {
        start(job, job_serving(job), job->baseline != 0);
    }
}

bool publisher_pin(JobState *job, const Run *run, Error *error) {
    if (!run_has_model(run)) {
        return error_set(error, "run %" PRId64 " (%s) has no model; see `tftctl models`", run->id,
                         run_state_names[run->state]);
    }
    make_current(job, run->id);
    job->pinned = true;
    job->wants_publication = true;
    log_info("%s: run %" PRId64 " is pinned", job->name, run->id);
    return true;
}
