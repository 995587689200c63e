#include "daemon/server/publisher.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "daemon/server/forecast_store.h"
#include "daemon/server/runs.h"

static Run *candidate_of(const JobState *job) {
    return job->active && job->active->stage == STAGE_PUBLISH ? job->active : NULL;
}

static Decision decision_on(const Run *run) {
    Outcome outcome = outcome_named(json_text_at(run->summary, "outcome", NULL));
    return serving_decide(&run->job->standing, run->id, outcome);
}

static Error explain_decision(const Run *run, Decision decision) {
    const Standing *standing = &run->job->standing;
    const char *verdict = json_text_at(run->summary, "verdict", "");
    Error reason = {0};
    switch (decision) {
    case DECISION_PROMOTE:
        error_write(&reason, ERROR_NONE, "%s; promoted, as the %s model", verdict,
                    standing->current ? "fresher" : "first");
        break;
    case DECISION_FALL_BACK:
        error_write(&reason, ERROR_NONE, "%s; not promoted, and the baseline is published",
                    verdict);
        break;
    case DECISION_KEEP_PINNED:
        error_write(&reason, ERROR_NONE, "%s; not promoted, as run %" PRId64 " is pinned", verdict,
                    standing->current);
        break;
    case DECISION_KEEP_NEWER:
        error_write(&reason, ERROR_NONE, "%s; not promoted, as run %" PRId64 " is newer", verdict,
                    serving_model(standing));
        break;
    }
    return reason;
}

static void decide(Run *run) {
    JobState *job = run->job;
    Decision decision = decision_on(run);
    Error reason = explain_decision(run, decision);
    serving_apply(&job->standing, run->id, decision);
    job->last_success = clock_now();
    memcpy(job->fingerprint, run->fingerprint, sizeof job->fingerprint);
    runs_end(run, RUN_SUCCEEDED, &reason);
}

static void conclude_candidate(Run *candidate, Error why) {
    candidate->busy = false;
    if (why.kind) {
        error_prefix(&why, "publishing");
        runs_end(candidate, RUN_FAILED, &why);
    } else {
        decide(candidate);
    }
}

static void start(JobState *job, Purpose purpose, int64_t model, bool baseline_only);

static void finish(JobState *job, const Error *why) {
    Publishing *p = &job->publishing;
    const Standing *standing = &job->standing;
    publishing_move(p, PUBLISHING_END);
    p->ended++;
    server_wake(job->server);
    if (job->server->stopping && why->kind) {
        return;
    }
    if (why->kind) {
        p->failed++;
        log_error("%s: cannot publish from run %" PRId64 ": %s", job->name, p->model, why->message);
    }
    if (p->purpose != PURPOSE_FALL_BACK) {
        snprintf(p->fault, sizeof p->fault, "%s", why->kind ? why->message : "");
    }
    bool can_fall_back = standing->previous && !standing->pinned && p->state == PUBLISHING_IDLE;
    if (p->purpose == PURPOSE_CANDIDATE) {
        conclude_candidate(job->active, *why);
    } else if (p->purpose == PURPOSE_SERVE && why->kind && can_fall_back) {
        log_warning("%s: publishing from the previous model, run %" PRId64, job->name,
                    standing->previous);
        start(job, PURPOSE_FALL_BACK, standing->previous, standing->baseline != 0);
    }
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
    workers_end_helper(&server->workers);
    job->publishing.worker = NULL;
    if (why->kind) {
        finish(job, why);
        return;
    }
    task_queue_send(&server->tasks, forecast_store_append,
                    json_pack("{so sI sb so so so}", "job", json_text(job->name), "model",
                              (json_int_t)job->publishing.model, "baseline",
                              job->publishing.baseline_only, "file",
                              server_run_file(server, job->publishing.model, "/publication.db"),
                              "now", moment(clock_now()), "expired",
                              keep > 0 ? moment(clock_now() - keep) : json_null()),
                    on_appended, job);
}

/* An older model reads the database and the holidays that the job has now. */
static json_t *words_for(const JobState *job, int64_t model, bool baseline_only) {
    const Server *server = job->server;
    json_t *words = json_pack("[ssoso]", server->workers.program.text, "publish",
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

static void start(JobState *job, Purpose purpose, int64_t model, bool baseline_only) {
    Publishing *p = &job->publishing;
    publishing_move(p, PUBLISHING_START);
    p->purpose = purpose;
    p->model = model;
    p->baseline_only = baseline_only;
    p->worker =
        workers_start_helper(&job->server->workers, words_for(job, model, baseline_only),
                             (ChildEvents){.on_log = on_log, .on_end = on_end, .context = job});
    if (!p->worker) {
        Error error;
        error_memory(&error);
        finish(job, &error);
    }
}

void publisher_advance(JobState *job) {
    Publishing *p = &job->publishing;
    Run *candidate = candidate_of(job);
    if (publishing_is_busy(p->state) || !workers_have_room(&job->server->workers)) {
        return;
    }
    if (candidate && decision_takes_candidate(decision_on(candidate))) {
        candidate->busy = true;
        start(job, PURPOSE_CANDIDATE, candidate->id, decision_on(candidate) == DECISION_FALL_BACK);
        return;
    }
    if (candidate) {
        decide(candidate);
        publishing_move(p, PUBLISHING_ASK);
    }
    int64_t model = serving_model(&job->standing);
    if (p->state == PUBLISHING_WANTED && model) {
        start(job, PURPOSE_SERVE, model, job->standing.baseline != 0);
    } else if (p->state == PUBLISHING_WANTED) {
        publishing_move(p, PUBLISHING_DROP);
    }
}

bool publisher_pin(JobState *job, const Run *run, Error *error) {
    if (!run_has_model(run)) {
        return error_set(error, "run %" PRId64 " (%s) has no model; see `tftctl models`", run->id,
                         run_state_names[run->state]);
    }
    serving_pin(&job->standing, run->id);
    job->dirty = true;
    publishing_move(&job->publishing, PUBLISHING_ASK);
    log_info("%s: run %" PRId64 " is pinned", job->name, run->id);
    return true;
}
