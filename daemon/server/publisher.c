#include "daemon/server/publisher.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/macros.h"
#include "daemon/server/forecast_store.h"
#include "daemon/server/runs.h"

static Run *candidate_of(const JobState *job) {
    return job->active && job->active->stage == STAGE_PUBLISH ? job->active : NULL;
}

/* A run of schema 1 does not say, and its end is the nearest thing. */
static Time last_bar_of(const Run *run) {
    Time last = 0;
    return time_parse(&last, NULL, json_text_at(run->summary, "reach.last", ""))
               ? last
               : (Time)run->ended_at;
}

static bool forecasts_the_same(const Run *a, const Run *b) {
    static const char *const keys[] = {"target.kind", "target.column", "horizon", "quantiles",
                                       "risk"};
    bool same = true;
    for (int i = 0; same && i < COUNT_OF(keys); i++) {
        const json_t *own = json_at(a->document, keys[i]);
        same =
            own == json_at(b->document, keys[i]) || json_equal(own, json_at(b->document, keys[i]));
    }
    return same;
}

static Decision decision_on(const Run *run) {
    const JobState *job = run->job;
    const Run *current = runs_find(job->server, job->standing.current);
    bool can_serve = current && !job->lost_model && forecasts_the_same(run, current);
    Candidate candidate = {.model = run->id,
                           .outcome = outcome_named(json_text_at(run->summary, "outcome", NULL)),
                           .interval = json_integer_at(run->summary, "reach.interval"),
                           .lead = can_serve ? last_bar_of(run) - last_bar_of(current) : TIME_MAX};
    return serving_decide(&job->standing, &candidate);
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
    case DECISION_KEEP_SOUND:
        error_write(&reason, ERROR_NONE, "%s; not promoted, and run %" PRId64 " goes on serving",
                    verdict, standing->current);
        break;
    case DECISION_UNSCORED:
        error_write(&reason, ERROR_NONE, "not promoted, as its report has no outcome");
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

/* It succeeds, and has a model that can be promoted by hand; but the next run does not count on it.
 */
static void set_aside(Run *run, const char *why) {
    Error reason;
    error_write(&reason, ERROR_NONE, "%s; not promoted, as %s",
                json_text_at(run->summary, "verdict", ""), why);
    runs_end(run, RUN_SUCCEEDED, &reason);
}

static void conclude_candidate(Run *candidate, Error why, bool refused) {
    candidate->busy = false;
    if (refused) {
        set_aside(candidate, why.message);
    } else if (!why.kind) {
        decide(candidate);
    } else if (!runs_retry(candidate, &why)) {
        error_prefix(&why, "publishing");
        runs_end(candidate, RUN_FAILED, &why);
    }
}

static void start(JobState *job, Purpose purpose, int64_t model, bool baseline_only);

/* A publication that was refused may pass too, once whoever fills the table is done. */
static void finish(JobState *job, const Error *why, bool refused) {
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
        job->dirty = true;
    }
    bool may_pass = why->kind && why->passing;
    bool is_lost = why->kind ? job->lost_model || (p->purpose == PURPOSE_SERVE && !may_pass)
                             : job->lost_model && p->purpose == PURPOSE_FALL_BACK;
    bool can_fall_back = standing->previous && !standing->pinned && p->state == PUBLISHING_IDLE;
    p->asked &= why->kind || !p->overrules;
    p->retry_at = may_pass ? clock_monotonic() + server_backoff(job->server, p->retries) : 0;
    p->retries = may_pass ? p->retries + 1 : 0;
    if (p->purpose == PURPOSE_CANDIDATE) {
        conclude_candidate(job->active, *why, refused);
    } else if (p->purpose == PURPOSE_SERVE && why->kind && !may_pass && can_fall_back) {
        log_warning("%s: publishing from the previous model, run %" PRId64, job->name,
                    standing->previous);
        start(job, PURPOSE_FALL_BACK, standing->previous, standing->baseline != 0);
    }
    job->lost_model = is_lost; /* only now, as the decision on a candidate reads it */
}

static void on_appended(Task *task) {
    JobState *job = task->context;
    bool refused = task->ok && task->text.length > 0;
    if (task->ok) {
        json_decref(job->publication);
        job->publication = json_incref(task->out);
        task->error = (Error){0};
    }
    if (refused) {
        error_passing(&task->error,
                      "%s; if that is right, say so with `tftctl promote` and then `unpin`",
                      task->text.data);
    }
    finish(job, &task->error, refused);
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
    workers_end_helper(&server->workers);
    job->publishing.worker = NULL;
    if (why->kind) {
        finish(job, why, false);
        return;
    }
    task_queue_send(
        &server->tasks, forecast_store_append,
        json_pack("{so sI sb so so sf sb}", "job", json_text(job->name), "model",
                  (json_int_t)job->publishing.model, "baseline", job->publishing.baseline_only,
                  "file", server_run_file(server, job->publishing.model, "/publication.db"), "now",
                  moment(clock_now()), "keep", server->settings.keep.publications, "asked",
                  job->publishing.overrules),
        on_appended, job);
}

static void add_setting(json_t **words, const char *key, const json_t *value) {
    char *text = json_dumps(value ? value : json_null(), JSON_COMPACT | JSON_ENCODE_ANY);
    json_push(words, text ? json_sprintf("--set=data.%s=%s", key, text) : NULL);
    free(text);
}

/* An older model has the database, the holidays and the exclusions that the job has now. */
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
    const Run *run = runs_find(server, model);
    if (run && json_text_at(run->summary, "checksum", NULL)) {
        json_push(&words,
                  json_sprintf("--checksum=%s", json_text_at(run->summary, "checksum", "")));
    }
    if (job->job.document) {
        json_push(&words, json_sprintf("--database=%s", job->job.data.database));
        add_setting(&words, "holidays", job->job.data.holidays);
        add_setting(&words, "exclude", job->job.data.exclude);
    }
    return words;
}

static void start(JobState *job, Purpose purpose, int64_t model, bool baseline_only) {
    Publishing *p = &job->publishing;
    publishing_move(p, PUBLISHING_START);
    p->purpose = purpose;
    p->overrules = p->asked && job->standing.pinned;
    p->model = model;
    p->baseline_only = baseline_only;
    p->worker =
        workers_start_helper(&job->server->workers, words_for(job, model, baseline_only),
                             (ChildEvents){.on_log = on_log, .on_end = on_end, .context = job});
    if (!p->worker) {
        Error error;
        error_memory(&error);
        finish(job, &error, false);
    }
}

void publisher_advance(JobState *job) {
    Publishing *p = &job->publishing;
    Run *candidate = candidate_of(job);
    if (candidate && candidate->experiment) {
        set_aside(candidate, "it was started with --no-publish");
        candidate = NULL;
    }
    if (p->retry_at > 0 && clock_monotonic() >= p->retry_at) {
        p->retry_at = 0;
        publishing_move(p, PUBLISHING_ASK);
    }
    if (publishing_is_busy(p->state) || !workers_have_room(&job->server->workers)) {
        return;
    }
    candidate = candidate && clock_monotonic() >= candidate->not_before ? candidate : NULL;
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
    job->publishing.asked = true;
    job->dirty = true;
    publishing_move(&job->publishing, PUBLISHING_ASK);
    log_info("%s: run %" PRId64 " is pinned", job->name, run->id);
    return true;
}
