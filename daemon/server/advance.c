#include "daemon/server/advance.h"

#include <math.h>

#include "base/log.h"
#include "daemon/server/gpus.h"
#include "daemon/server/jobs.h"
#include "daemon/server/notifier.h"
#include "daemon/server/publisher.h"
#include "daemon/server/stages.h"
#include "daemon/server/store/state.h"
#include "daemon/server/waiters.h"

#define ROOM_SECONDS 30.0

typedef struct Measuring {
    Server *server;
    Room room;
} Measuring;

static bool measure(void *data, sqlite3 *db, Error *error) {
    return room_measure(&((Measuring *)data)->room, db, error);
}

static void on_measured(void *data, const Error *error) {
    g_autofree Measuring *measuring = data;
    if (error) {
        log_warning("%s", error->message);
    } else {
        measuring->server->room = measuring->room;
    }
}

static void watch_the_disk(Server *server) {
    if (clock_monotonic() >= server->measure_room_at) {
        Measuring *measuring = g_new(Measuring, 1);
        *measuring = (Measuring){.server = server};
        server->measure_room_at = clock_monotonic() + ROOM_SECONDS;
        task_queue_send(&server->writes, measure, on_measured, measuring);
    }
}

void server_advance(Server *server) {
    if (!server->stopping) {
        for (JobState *job = server->jobs; job; job = job->next) {
            jobs_advance(job);
        }
        state_save(server); /* a run is on record before it has a folder */
        stages_advance(server);
        for (JobState *job = server->jobs; job; job = job->next) {
            publisher_advance(job);
        }
        watch_the_disk(server);
        notifier_advance(server);
    }
    state_save(server);
    waiters_advance(server);
}

static void on_wake(uv_idle_t *waker) {
    uv_idle_stop(waker);
    server_advance(waker->data);
}

bool server_open_loop(Server *server, Error *error) {
    /* A thread for every lane, both notices and the GPUs' figures. */
    setenv("UV_THREADPOOL_SIZE", "11", true);
    int status = uv_loop_init(&server->loop);
    if (status < 0) {
        return error_set(error, "cannot start the loop (%s)", uv_strerror(status));
    }
    uv_idle_init(&server->loop, &server->waker);
    server->waker.data = server;
    server->on_wake = on_wake;
    task_queue_open(&server->writes, &server->loop, 1);
    task_queue_open(&server->reads, &server->loop, MOST_LANES);
    task_queue_open(&server->logs, &server->loop, 1);
    task_queue_open(&server->looks, &server->loop, 2);
    server->workers.loop = &server->loop;
    server->workers.limits = (ChildLimits){.hang_timeout = server->settings.worker.hang_timeout,
                                           .stop_timeout = server->settings.worker.stop_timeout};
    server->started_at = clock_now();
    server->room = (Room){.free_bytes = NAN, .bytes_a_day = NAN};
    server->gpus = gpus_open(&server->loop);
    return true;
}
