#include "daemon/server/server.h"

#include <inttypes.h>

#include "base/log.h"
#include "daemon/server/store.h"

enum { MOST_HELPERS = 4 };

#define SAVE_RETRY_SECONDS 2.0

bool server_has_room(const Server *server) {
    return server->helpers < MOST_HELPERS;
}

Child *server_start_child(Server *server, json_t *words, ChildEvents events) {
    ChildLimits limits = {server->settings.worker.hang_timeout,
                          server->settings.worker.stop_timeout};
    return child_start(&server->loop, words, events, limits);
}

json_t *server_run_file(const Server *server, int64_t run, const char *name) {
    return json_sprintf("%s/runs/%" PRId64 "%s", server->settings.state, run, name);
}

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

void server_save(Server *server) {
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
        server_save(server); /* a run is on record before it has a folder */
        advance_runs(server);
        for (JobState *job = server->jobs; job; job = job->next) {
            publisher_advance(job);
        }
    }
    server_save(server);
}
