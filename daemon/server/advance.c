#include "daemon/server/advance.h"

#include "base/log.h"
#include "daemon/server/gpus.h"
#include "daemon/server/jobs.h"
#include "daemon/server/notifier.h"
#include "daemon/server/publisher.h"
#include "daemon/server/stages.h"
#include "daemon/server/store.h"

#define SAVE_RETRY_SECONDS 2.0

/* After a failure it is not known what was written, so all is written again. */
static void on_saved(Task *task) {
    Server *server = task->context;
    snprintf(server->save_fault, sizeof server->save_fault, "%s",
             task->ok ? "" : task->error.message);
    if (task->ok) {
        return;
    }
    log_error("cannot save the state: %s", task->error.message);
    server->save_not_before = clock_monotonic() + SAVE_RETRY_SECONDS;
    for (JobState *job = server->jobs; job; job = job->next) {
        job->dirty = true;
    }
    for (Run *run = server->runs; run; run = run->next) {
        run->dirty = true;
    }
}

static void save(Server *server) {
    json_t *changes =
        clock_monotonic() >= server->save_not_before ? store_take_changes(server) : NULL;
    if (changes) {
        task_queue_send(&server->tasks, store_write, changes, on_saved, server);
    }
}

/* The run that has waited longest gets the first turn at a device. */
static void advance_runs(Server *server) {
    for (int64_t after = 0;;) {
        Run *oldest = NULL;
        for (JobState *job = server->jobs; job; job = job->next) {
            if (job->active && job->active->id > after &&
                (!oldest || job->active->id < oldest->id)) {
                oldest = job->active;
            }
        }
        if (!oldest) {
            return;
        }
        after = oldest->id;
        stages_advance(oldest);
    }
}

void server_advance(Server *server) {
    if (!server->stopping) {
        for (JobState *job = server->jobs; job; job = job->next) {
            jobs_advance(job);
        }
        save(server); /* a run is on record before it has a folder */
        advance_runs(server);
        for (JobState *job = server->jobs; job; job = job->next) {
            publisher_advance(job);
        }
        notifier_advance(server);
    }
    save(server);
}

static void on_wake(uv_idle_t *waker) {
    uv_idle_stop(waker);
    server_advance(waker->data);
}

bool server_open_loop(Server *server, Error *error) {
    int status = uv_loop_init(&server->loop);
    if (status < 0) {
        return error_set(error, "cannot start the loop (%s)", uv_strerror(status));
    }
    uv_idle_init(&server->loop, &server->waker);
    server->waker.data = server;
    server->on_wake = on_wake;
    server->tasks.loop = server->reads.loop = server->workers.loop = &server->loop;
    server->tasks.folder = server->settings.state;
    server->workers.limits = (ChildLimits){.hang_timeout = server->settings.worker.hang_timeout,
                                           .stop_timeout = server->settings.worker.stop_timeout};
    server->started_at = clock_now();
    server->gpus = gpus_open(&server->loop, error);
    return server->gpus != NULL;
}
