#include "daemon/server/scans.h"

#include "base/log.h"
#include "base/macros.h"
#include "config/schedule.h"
#include "daemon/server/publish_command.h"

/* After a scan in the background, the next waits this many times as long as that took. */
#define REST_FACTOR 200
#define LEAST_REST_SECONDS 2.0
#define MOST_REST_SECONDS 600.0

bool scans_must_precede_tick(const JobState *job) {
    bool is_every_bar = job->job.schedule.forecast_every == FORECAST_EVERY_BAR;
    bool is_old = clock_monotonic() - job->scans.began_at > MOST_REST_SECONDS;
    return job->scans.began_at == 0 || (is_old && !is_every_bar);
}

void scans_note_attempt(JobState *job) {
    if (job->attempt.former_baskets) {
        return;
    }
    job->scans.is_owed = !job->attempt.scans;
    if (job->attempt.scans) {
        job->scans.began_at = clock_monotonic();
    }
}

static void on_message(void *context, json_t *message) {
    JobState *job = context;
    if (json_is_true(json_at(message, "revised")) && !job->server->stopping) {
        log_info("%s: earlier bars have been revised", job->name);
        publishing_ask(&job->publishing, PURPOSE_SERVE);
    }
}

/* If it fails, as when the model's file is gone, a publication will say why. */
static void on_end(void *context, const Error *why) {
    JobState *job = context;
    Scans *scans = &job->scans;
    double now = clock_monotonic();
    double rest = REST_FACTOR * (now - scans->spawned_at);
    job->server->workers.others--;
    scans->worker = NULL;
    scans->due_at = now + CLAMP(rest, LEAST_REST_SECONDS, MOST_REST_SECONDS);
    if (why->kind) {
        scans->began_at = 0;
    }
}

void scans_advance(JobState *job) {
    Scans *scans = &job->scans;
    Workers *workers = &job->server->workers;
    bool is_due = scans->is_owed && !scans->worker && clock_monotonic() >= scans->due_at;
    if (!is_due || !job->publication || job->publishing.state != PUBLISHING_IDLE) {
        return;
    }
    ChildEvents events = {.on_message = on_message, .on_end = on_end, .context = job};
    ChildLimits limits = workers->limits;
    limits.is_nice = true;
    scans->is_owed = false;
    scans->spawned_at = clock_monotonic();
    if (scans->began_at > 0) {
        scans->began_at = scans->spawned_at;
    }
    workers->others++;
    scans->worker = child_start(workers->loop, publish_command_to_scan(job), events, limits);
}
