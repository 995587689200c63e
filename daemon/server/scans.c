#include "daemon/server/scans.h"

#include "base/log.h"
#include "base/macros.h"
#include "config/schedule.h"
#include "daemon/server/publish_command.h"

/* After a scan in the background, the next waits this many times the CPU time that it took. */
#define REST_FACTOR 100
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
    double rest = REST_FACTOR * json_number_value(json_at(message, "seconds"));
    job->scans.due_at = clock_monotonic() + CLAMP(rest, LEAST_REST_SECONDS, MOST_REST_SECONDS);
    if (json_is_true(json_at(message, "revised")) && !job->server->stopping) {
        log_info("%s: earlier bars have been revised", job->name);
        publishing_ask(&job->publishing, PURPOSE_SERVE);
    }
}

/* If it fails, a publication makes one of its own, or says why it cannot. */
static void on_end(void *context, const Error *why) {
    JobState *job = context;
    job->scans.worker = NULL;
    job->server->workers.is_scanning = false;
    if (why->kind && !job->server->stopping) {
        log_warning("%s: cannot scan for revisions: %s", job->name, why->message);
        publishing_ask(&job->publishing, PURPOSE_SERVE);
    }
}

void scans_advance(JobState *job) {
    Scans *scans = &job->scans;
    Workers *workers = &job->server->workers;
    bool is_due = scans->is_owed && !workers->is_scanning && clock_monotonic() >= scans->due_at;
    if (!is_due || !job->publication) {
        return;
    }
    ChildEvents events = {.on_message = on_message, .on_end = on_end, .context = job};
    ChildLimits limits = workers->limits;
    limits.is_nice = true;
    scans->is_owed = false;
    scans->due_at = clock_monotonic() + LEAST_REST_SECONDS;
    if (scans->began_at > 0) {
        scans->began_at = clock_monotonic();
    }
    workers->is_scanning = true;
    scans->worker = child_start(workers->loop, publish_command_to_scan(job), events, limits);
}
