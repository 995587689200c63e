/* tftd: one loop that never blocks and never touches CUDA. A crash costs a worker, not the service.
 */
#include <string.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "daemon/cli.h"
#include "daemon/server/advance.h"
#include "daemon/server/api.h"
#include "daemon/server/gpus.h"
#include "daemon/server/jobs.h"
#include "daemon/server/notifier.h"
#include "daemon/server/runs.h"
#include "daemon/server/sockets.h"
#include "daemon/server/store.h"

enum { TICK_MILLISECONDS = 100, TICKS_PER_NOTICE = 5 };

static const int signal_numbers[] = {SIGTERM, SIGINT, SIGHUP};

typedef struct Daemon {
    Server server;
    Sockets sockets;
    uv_timer_t tick;
    uv_signal_t signals[COUNT_OF(signal_numbers)];
    int64_t ticks;
    int lock;
    Error fault; /* that kept it from starting */
} Daemon;

static void notify(const Server *server) {
    int counts[RUN_STATE_COUNT] = {0};
    int jobs = 0;
    for (const JobState *job = server->jobs; job; job = job->next) {
        jobs += job->on_disk;
        counts[job->active ? job->active->state : RUN_SUCCEEDED]++;
    }
    sd_notifyf(false, "WATCHDOG=1\nSTATUS=%d jobs, %d running, %d queued", jobs,
               counts[RUN_RUNNING], counts[RUN_QUEUED]);
}

static bool is_quiet(const Server *server) {
    bool quiet = !server->tasks.first && !server->reads.first && !server->notifier.notice &&
                 server->workers.helpers == 0;
    for (const JobState *job = server->jobs; job; job = job->next) {
        quiet &= !job->active || !job->active->child;
    }
    return quiet;
}

static void on_tick(uv_timer_t *timer) {
    Daemon *d = timer->data;
    Server *server = &d->server;
    server_advance(server);
    if (d->ticks++ % TICKS_PER_NOTICE == 0) {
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
        child_stop(job->publishing.worker);
        child_stop(job->active ? job->active->child : NULL);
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
    d->fault = error ? *error : d->fault;
    if (error || !listen_on_both(d, &d->fault)) {
        stop(server);
    } else {
        log_info("listening on %s%s%s", server->settings.socket,
                 *server->address ? " and http://" : "", server->address);
        sd_notify(false, "READY=1");
    }
    for (JobState *job = server->jobs; job; job = job->next) { /* one may have been cut off */
        if (serving_model(&job->standing) != json_integer_at(job->publication, "model")) {
            publishing_move(&job->publishing, PUBLISHING_ASK);
        }
    }
    uv_timer_start(&d->tick, on_tick, 0, TICK_MILLISECONDS);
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
    *error = d->fault;
    return (uv_loop_close(&server->loop) == 0 || error_set(error, "the loop did not close")) &&
           !d->fault.kind &&
           (!*server->save_fault ||
            error_set(error, "the state was not saved: %s", server->save_fault));
}

/* Each option is the setting of the same name. */
static bool load_settings(Service *settings, const Arguments *a, Error *error) {
    Text texts[MAX_OPTIONS_GIVEN] = {0};
    const char *assignments[MAX_OPTIONS_GIVEN];
    int count = 0;
    bool ok = true;
    for (int i = 0; i < a->given_count; i++) {
        const char *name = a->given[i].name;
        bool is_set = strcmp(name, "set") == 0;
        if (strcmp(name, "config") != 0) {
            text_printf(&texts[count], "%s%s%s", is_set ? "" : name, is_set ? "" : "=",
                        *a->given[i].value ? a->given[i].value : "true");
            ok = ok && text_check(&texts[count], error);
            assignments[count] = texts[count].data;
            count++;
        }
    }
    /* A daemon with a state folder of its own is not the system's, and ignores the system's
     * settings. */
    bool is_system = !cli_flag(a, "state") && path_exists(DEFAULT_SETTINGS);
    ok = ok && service_load(settings, cli_text(a, "config", is_system ? DEFAULT_SETTINGS : NULL),
                            assignments, count, error);
    for (int i = 0; i < count; i++) {
        text_free(&texts[i]);
    }
    return ok;
}

static bool run(const Arguments *arguments, Error *error) {
    Daemon *d = NULL;
    if (!MEMORY_NEW(d, 1, error)) {
        return false;
    }
    Server *server = &d->server;
    signal(SIGPIPE, SIG_IGN);
    bool ok = load_settings(&server->settings, arguments, error);
    ok = ok && path_beside_program(&server->workers.program, "tft", error);
    ok = ok && (folder_make(server->settings.state, error) || error_prefix(error, "--state"));
    ok = ok && folder_lock(&d->lock, server->settings.state, "tftd", error);
    ok = ok && store_open(server, error);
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
    sqlite3_close(server->reads.db);
    sqlite3_close(server->tasks.db);
    service_free(&server->settings);
    free(d);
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
    return cli_main(&(Program){"tftd", "", options, commands}, argc, argv);
}
