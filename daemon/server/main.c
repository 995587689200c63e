/* tftd: one loop that never blocks and never touches CUDA. A crash costs a worker, not the service.
 */
#include <string.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/log.h"
#include "base/macros.h"
#include "config/schedule.h"
#include "daemon/cli.h"
#include "daemon/server/advance.h"
#include "daemon/server/api.h"
#include "daemon/server/gpus.h"
#include "daemon/server/jobs.h"
#include "daemon/server/notifier.h"
#include "daemon/server/publish_worker.h"
#include "daemon/server/publisher.h"
#include "daemon/server/runs.h"
#include "daemon/server/sockets.h"
#include "daemon/server/store/state.h"

#define TICK_SECONDS 0.1
#define WATCHDOG_SECONDS 0.5

static const int signal_numbers[] = {SIGTERM, SIGINT, SIGHUP};

typedef struct Daemon {
    Server server;
    Sockets sockets;
    uv_timer_t tick;
    uv_signal_t signals[COUNT_OF(signal_numbers)];
    double notified_at;
    int lock;
    Error fault; /* that kept it from starting */
} Daemon;

static void notify(const Server *server) {
    int counts[RUN_STATE_COUNT] = {0};
    int jobs = 0;
    for (const JobState *job = server->jobs; job; job = job->next) {
        jobs += job->on_disk;
    }
    for (const Run *run = server->runs; run; run = run->next) {
        counts[run->state]++;
    }
    sd_notifyf(false, "WATCHDOG=1\nSTATUS=%d jobs, %d running, %d queued", jobs,
               counts[RUN_RUNNING], counts[RUN_QUEUED]);
}

static bool is_quiet(const Server *server) {
    int tasks = server->writes.unfinished + server->reads.unfinished + server->logs.unfinished +
                server->looks.unfinished;
    bool quiet = tasks == 0 && !server->notifier.notice && !server->notifier.test &&
                 server->workers.helpers == 0 && server->workers.staying == 0 &&
                 !server->workers.is_scanning;
    for (const Run *run = server->runs; run; run = run->next) {
        quiet &= !run->child;
    }
    return quiet;
}

static uint64_t tick_milliseconds(const Server *server) {
    double seconds = TICK_SECONDS;
    for (const JobState *job = server->jobs; job; job = job->next) {
        if (job->job.schedule.forecast_every == FORECAST_EVERY_BAR) {
            seconds = BAR_LOOK_SECONDS;
        }
    }
    return (uint64_t)(1000 * seconds);
}

static void on_tick(uv_timer_t *timer) {
    Daemon *d = timer->data;
    Server *server = &d->server;
    uv_timer_start(timer, on_tick, tick_milliseconds(server), 0);
    server_advance(server);
    if (clock_monotonic() - d->notified_at >= WATCHDOG_SECONDS) {
        d->notified_at = clock_monotonic();
        notify(server);
    }
    if (!server->stopping) {
        gpus_refresh(server->gpus);
    } else if (is_quiet(server)) {
        http_close(server->socket);
        http_close(server->port);
        uv_close((uv_handle_t *)&d->tick, NULL);
        uv_close((uv_handle_t *)&server->waker, NULL);
        for (int i = 0; i < COUNT_OF(signal_numbers); i++) {
            uv_close((uv_handle_t *)&d->signals[i], NULL);
        }
    }
}

/* Unfinished runs stay queued in tftd.db, and go on at the next start. */
static void stop(Server *server) {
    server->stopping = true;
    sd_notify(false, "STOPPING=1");
    notifier_stop(server);
    child_stop(server->comparison);
    for (JobState *job = server->jobs; job; job = job->next) {
        publish_worker_dismiss(job);
        child_stop(job->scans.worker);
    }
    for (Run *run = server->runs; run; run = run->next) {
        child_stop(run->child);
    }
}

static void on_reloaded(void *context, const Error *error) {
    (void)context;
    log_line(error ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, "%s",
             error ? error->message : "the jobs are reloaded");
    sd_notify(false, "READY=1");
}

static void on_signal(uv_signal_t *handle, int number) {
    Server *server = handle->data;
    if (number == SIGHUP && !server->stopping) {
        sd_notify(false, "RELOADING=1");
        jobs_reload(server, on_reloaded, NULL);
    } else if (!server->stopping) {
        log_info("stopping");
        stop(server);
    }
}

static bool listen_on_both(Daemon *d, Error *error) {
    Server *server = &d->server;
    server->socket = http_listen(&server->loop, d->sockets.local, api_handle_socket, server, error);
    if (!server->socket || d->sockets.port < 0) {
        return server->socket != NULL;
    }
    server->port = http_listen(&server->loop, d->sockets.port, api_handle_port, server, error);
    return server->port != NULL;
}

/* Requests are answered only once the jobs are known. */
static void on_first_load(void *context, const Error *error) {
    Daemon *d = context;
    Server *server = &d->server;
    if (error) {
        d->fault = *error;
    }
    if (error || !listen_on_both(d, &d->fault)) {
        stop(server);
    } else {
        log_info("listening on %s%s%s", server->settings.socket,
                 *server->address ? " and http://" : "", server->address);
        sd_notify(false, "READY=1");
    }
    for (JobState *job = server->jobs; job; job = job->next) {
        publisher_catch_up(job);
    }
    uv_timer_start(&d->tick, on_tick, 0, 0);
}

static bool serve(Daemon *d, Error *error) {
    Server *server = &d->server;
    if (!server_open_loop(server, error)) {
        return false;
    }
    memcpy(server->address, d->sockets.address, sizeof server->address);
    uv_timer_init(&server->loop, &d->tick);
    d->tick.data = d;
    for (int i = 0; i < COUNT_OF(signal_numbers); i++) {
        uv_signal_init(&server->loop, &d->signals[i]);
        d->signals[i].data = server;
        uv_signal_start(&d->signals[i], on_signal, signal_numbers[i]);
    }
    jobs_reload(server, on_first_load, d);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    if (uv_loop_close(&server->loop) != 0) {
        return error_set(error, "the loop did not close");
    }
    if (d->fault.kind) {
        *error = d->fault;
        return false;
    }
    return !*server->save_fault ||
           error_set(error, "the state was not saved: %s", server->save_fault);
}

/* Each option is the setting of the same name. */
static bool load_settings(Service *settings, const Arguments *a, Error *error) {
    g_autoptr(GPtrArray) assignments = words_new();
    for (int i = 0; i < a->given_count; i++) {
        const char *name = a->given[i].name;
        const char *value = *a->given[i].value ? a->given[i].value : "true";
        if (strcmp(name, "set") == 0) {
            words_add(assignments, "%s", value);
        } else if (strcmp(name, "config") != 0) {
            words_add(assignments, "%s=%s", name, value);
        }
    }
    /* A daemon with a state folder of its own is not the system's, and ignores the system's
     * settings. */
    bool is_system = !cli_flag(a, "state") && path_exists(DEFAULT_SETTINGS);
    return service_load(settings, cli_text(a, "config", is_system ? DEFAULT_SETTINGS : NULL),
                        (const char *const *)assignments->pdata, (int)assignments->len, error);
}

static bool run(const Arguments *arguments, Error *error) {
    g_autofree Daemon *d = g_new0(Daemon, 1);
    Server *server = &d->server;
    signal(SIGPIPE, SIG_IGN);
    bool ok = load_settings(&server->settings, arguments, error);
    ok = ok && path_beside_program(&server->workers.program, "tft", error);
    ok = ok && (folder_make(server->settings.state, error) || error_prefix(error, "--state"));
    ok = ok && folder_lock(&d->lock, server->settings.state, "tftd", error);
    ok = ok && state_open(server, error);
    ok = ok && sockets_open(&d->sockets, &server->settings, error);
    ok = ok && serve(d, error);
    if (d->sockets.owns_path) {
        unlink(server->settings.socket);
    }
    for (Run *next = NULL; server->runs; server->runs = next) {
        next = server->runs->next;
        runs_free(server->runs);
    }
    jobs_free(server);
    gpus_close(server->gpus);
    task_queue_close(&server->reads);
    task_queue_close(&server->writes);
    service_free(&server->settings);
    return ok;
}

int main(int argc, char **argv) {
    static const Option options[] = {
        {"config", "FILE", "Settings (default " DEFAULT_SETTINGS ")"},
        {"jobs", "DIR", "The folder of NAME.json jobs (default /etc/tftd/jobs)"},
        {"state", "DIR", "The folder for tftd.db and the runs (default /var/lib/tftd)"},
        {"socket", "PATH", "The Unix socket (default " DEFAULT_SOCKET ")"},
        {"listen", "HOST:PORT", "Where to serve /metrics, or off (default 127.0.0.1:18383)"},
        {"dashboard", NULL, "Serve the dashboard there too"},
        {"set", "KEY=VALUE", "Change any other setting, such as keep.runs=10"},
        {0},
    };
    static const Command commands[] = {
        {"", "", 0, 0, "config jobs state socket listen dashboard set",
         "Train jobs on their schedules, and publish their forecasts", run},
        {0},
    };
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which takes a lock for every allocation */
    return cli_main(&(Program){"tftd", "", options, commands}, argc, argv);
}
