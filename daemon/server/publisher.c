#include "daemon/server/publisher.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/log.h"
#include "config/schedule.h"
#include "daemon/server/promotion.h"
#include "daemon/server/publish_command.h"
#include "daemon/server/publish_worker.h"
#include "daemon/server/runs.h"
#include "daemon/server/scans.h"
#include "daemon/server/store/append.h"

/* How long a tick waits for the rest of a time's bars, before it publishes with some stale. */
#define PATIENCE_SECONDS 2.0

/* A refused candidate has a model that can be promoted by hand, but the next run does not count on
 * it. */
static void conclude_candidate(Run *run, Decision decision, const Error *why, bool was_refused) {
    run->busy = false;
    if (!why) {
        promotion_apply(run, decision);
    } else if (was_refused) {
        runs_succeed(run, "not promoted, as %s", why->message);
    } else if (!runs_retry(run, why)) {
        Error cause = *why;
        error_prefix(&cause, "publishing");
        runs_end(run, RUN_FAILED, &cause);
    }
}

static void drop(JobState *job) {
    publishing_move(&job->publishing, PUBLISHING_DROPPED, NULL);
    server_wake(job->server);
}

/* `why` is NULL if the publication is stored. */
static void finish(JobState *job, const Error *why, bool was_refused) {
    Publishing *p = &job->publishing;
    if (why && job->server->stopping) {
        drop(job);
        return;
    }
    if (why) {
        publish_worker_dismiss(job);
        log_error("%s: cannot %s from run %" PRId64 ": %s", job->name,
                  p->purpose == PURPOSE_SETTLE ? "score its former baskets" : "publish",
                  job->attempt.model, why->message);
        job->attempt.retry_at = clock_monotonic() + server_backoff(job->server, p->retries);
    }
    if (p->purpose == PURPOSE_CANDIDATE) { /* before the move, which finds a lost model again */
        conclude_candidate(job->active, promotion_decide(job->active), why, was_refused);
    }
    if (why || *p->fault) {
        job->dirty = true;
    }
    if (!why) {
        publishing_move(p, PUBLISHING_STORED, NULL);
    } else {
        publishing_move(p, why->passing ? PUBLISHING_SET_BACK : PUBLISHING_FAILED, why->message);
    }
    server_wake(job->server);
}

typedef struct Storing {
    JobState *job;
    Append *append;
} Storing;

static bool store(void *data, sqlite3 *db, Error *error) {
    return append_run(((Storing *)data)->append, db, error);
}

static void take_newest(JobState *job, Publication *newest) {
    const Publication *last = job->publication;
    if (last && strcmp(newest->newest, last->newest) > 0 && job->watch.changed_at > 0) {
        histogram_add(&job->delays, fmax(clock_now() - job->watch.changed_at, 0));
    }
    if (job->publishing.purpose != PURPOSE_SETTLE) {
        job->watch.changed_at = 0;
        job->attempt.patient_until = 0;
        job->attempt.has_waited = false;
    }
    newest_free(job->publication);
    job->publication = newest;
    job->server->measure_room_at = 0;
}

static void on_stored(void *data, const Error *error) {
    g_autofree Storing *storing = data;
    JobState *job = storing->job;
    Append *append = storing->append;
    Error refusal;
    if (error) {
        finish(job, error, false);
    } else if (append->result == APPENDED_REFUSED) { /* which may pass, once the table is filled */
        error_passing(&refusal,
                      "%s; if that is right, say so with `tftctl promote` and then `unpin`",
                      append->refusal);
        finish(job, &refusal, true);
    } else if (append->result == APPENDED_EARLY) {
        if (job->attempt.patient_until == 0) {
            job->attempt.patient_until = clock_monotonic() + PATIENCE_SECONDS;
        }
        drop(job);
    } else {
        take_newest(job, g_steal_pointer(&append->newest));
        finish(job, NULL, false);
    }
    append_free(append);
}

static void on_written(JobState *job, const Error *why) {
    Server *server = job->server;
    Purpose purpose = job->publishing.purpose;
    if (why) {
        finish(job, why, false);
        return;
    }
    Append *append = g_new(Append, 1);
    *append = (Append){.job = g_strdup(job->name),
                       .file = publish_command_output(job),
                       .model = job->attempt.model,
                       .baseline = job->attempt.baseline_only,
                       .overrules = purpose == PURPOSE_PIN,
                       .is_patient = purpose == PURPOSE_TICK && !job->attempt.has_waited,
                       .former_baskets = g_strdup(job->attempt.former_baskets),
                       .keep = server->settings.keep.publications};
    g_strlcpy(append->now, time_format((Time)clock_now(), false).text, sizeof append->now);
    Storing *storing = g_new(Storing, 1);
    *storing = (Storing){.job = job, .append = append};
    publishing_move(&job->publishing, PUBLISHING_WRITTEN, NULL);
    task_queue_send(&server->writes, store, on_stored, storing);
}

static void start_worker(JobState *job) {
    scans_note_attempt(job);
    publishing_move(&job->publishing, PUBLISHING_PLACED, NULL);
    publish_worker_start(job, on_written);
}

typedef struct Look {
    JobState *job;
    char *database; /* or NULL, if the job's file is gone */
    Stamp stamp;
} Look;

static bool take_stamp(void *data, sqlite3 *db, Error *error) {
    (void)db, (void)error;
    Look *look = data;
    if (look->database) {
        look->stamp = stamp_take(look->database);
    }
    return true;
}

/* SQLite's ways to read the clock are 'now' and the words that start with current_. */
static bool reads_the_clock(const Job *job) {
    const char *query = job->data.query;
    return query && (strcasestr(query, "'now'") || strcasestr(query, "current_"));
}

static bool is_worth_a_tick(JobState *job, Stamp stamp) {
    double next_due = job->publication ? (double)job->publication->next_due : 0;
    bool has_news = watch_has_news(&job->watch, stamp, next_due);
    if (job->job.schedule.forecast_every == FORECAST_EVERY_BAR) {
        return has_news && !watch_is_writing(&job->watch, stamp);
    }
    return has_news || reads_the_clock(&job->job);
}

static void on_looked(void *data, const Error *error) {
    (void)error;
    g_autofree Look *look = data;
    JobState *job = look->job;
    Purpose purpose = job->publishing.purpose;
    g_free(look->database);
    watch_note(&job->watch, look->stamp);
    if (purpose == PURPOSE_TICK && !is_worth_a_tick(job, look->stamp)) {
        publishing_move(&job->publishing, PUBLISHING_DROPPED, NULL);
        return;
    }
    if (purpose != PURPOSE_SETTLE && purpose != PURPOSE_FALL_BACK && purpose != PURPOSE_CANDIDATE) {
        job->watch.seen = look->stamp;
    }
    publishing_move(&job->publishing, PUBLISHING_LOOKED, NULL);
    server_wake(job->server);
}

/* A candidate that will not be served is decided on at once. */
static void choose_candidate(JobState *job) {
    Run *run = job->active;
    Decision decision = promotion_decide(run);
    if (decision_takes_candidate(decision)) {
        job->attempt.model = run->id;
        job->attempt.baseline_only = decision == DECISION_FALL_BACK;
    } else {
        job->attempt.model = 0;
        conclude_candidate(run, decision, NULL, false);
        publishing_ask(&job->publishing, PURPOSE_SERVE);
    }
}

/* Leaves the attempt without a model if there is nothing for it to do. */
static void choose_model(JobState *job) {
    Attempt *attempt = &job->attempt;
    const Standing *standing = &job->standing;
    Purpose purpose = job->publishing.purpose;
    attempt->model = serving_model(standing);
    attempt->baseline_only = standing->baseline != 0;
    attempt->scans = purpose != PURPOSE_TICK || scans_must_precede_tick(job);
    g_clear_pointer(&attempt->former_baskets, g_free);
    if (purpose == PURPOSE_CANDIDATE) {
        choose_candidate(job);
    } else if (purpose == PURPOSE_FALL_BACK) {
        attempt->model = job->publishing.lost_model && !standing->pinned ? standing->previous : 0;
        if (attempt->model) {
            log_warning("%s: publishing from the previous model, run %" PRId64, job->name,
                        attempt->model);
        }
    } else if (purpose == PURPOSE_SETTLE) {
        attempt->former_baskets = g_strdup(job->publication->former_baskets);
        attempt->model = attempt->former_baskets ? job->publication->model : 0;
        attempt->baseline_only = true;
    }
}

static void begin(JobState *job) {
    publishing_move(&job->publishing, PUBLISHING_BEGUN, NULL);
    choose_model(job);
    if (!job->attempt.model) {
        publishing_move(&job->publishing, PUBLISHING_DROPPED, NULL);
        return;
    }
    Look *look = g_new(Look, 1);
    *look = (Look){.job = job, .database = g_strdup(job->job.data.database)};
    task_queue_send(&job->server->looks, take_stamp, on_looked, look);
}

void publisher_advance(JobState *job) {
    Publishing *p = &job->publishing;
    Attempt *attempt = &job->attempt;
    if (p->retried && clock_monotonic() >= attempt->retry_at) {
        publishing_retry(p);
    }
    if (attempt->patient_until > 0 && clock_monotonic() >= attempt->patient_until) {
        attempt->patient_until = 0;
        attempt->has_waited = true;
        job->watch.seen = (Stamp){0};
        publishing_ask(p, PURPOSE_TICK);
    }
    if (p->state == PUBLISHING_IDLE) {
        publish_worker_review(job);
        scans_advance(job);
    }
    while (publishing_can_move(p, PUBLISHING_BEGUN)) {
        begin(job);
    }
    if (p->state == PUBLISHING_QUEUED && publish_worker_can_start(job)) {
        start_worker(job);
    }
}

/* To the digits that a publication keeps. */
static bool has_present_baskets(const JobState *job) {
    size_t flags = JSON_SORT_KEYS | JSON_REAL_PRECISION(15);
    json_auto_t *published = json_loads(job->publication->baskets, 0, NULL);
    char *then = json_dumps(published, flags);
    char *now = json_dumps(job->job.data.baskets, flags);
    bool are_same = g_strcmp0(then, now) == 0;
    free(then);
    free(now);
    return are_same;
}

/* Baskets and positions may have been changed while tftd was down. */
void publisher_catch_up(JobState *job) {
    const Publication *last = job->publication;
    bool is_behind = serving_model(&job->standing) != (last ? last->model : 0);
    if (last && job->job.document && !has_present_baskets(job)) {
        job->reweighted = publishing_ask(&job->publishing, PURPOSE_SERVE);
    } else if (is_behind || *job->publishing.fault || (last && last->books->len > 0)) {
        publishing_ask(&job->publishing, PURPOSE_SERVE);
    }
}

bool publisher_pin(JobState *job, const Run *run, Error *error) {
    if (!run_has_model(run)) {
        return error_set(error, "run %" PRId64 " (%s) has no model; see `tftctl models`", run->id,
                         run_state_names[run->state]);
    }
    serving_pin(&job->standing, run->id);
    job->dirty = true;
    publishing_ask(&job->publishing, PURPOSE_PIN);
    log_info("%s: run %" PRId64 " is pinned", job->name, run->id);
    return true;
}

void publisher_unpin(JobState *job) {
    job->standing.pinned = false;
    job->dirty = true;
    publishing_withdraw(&job->publishing, PURPOSE_PIN);
}
