#include "daemon/server/server.h"

#include <inttypes.h>
#include <math.h>

#define MOST_BACKOFF 300

void server_wake(Server *server) {
    if (!uv_is_closing((uv_handle_t *)&server->waker)) {
        uv_idle_start(&server->waker, server->on_wake);
    }
}

char *server_run_file(const Service *settings, int64_t run, const char *name) {
    return g_strdup_printf("%s/runs/%" PRId64 "%s%s", settings->state, run, *name ? "/" : "", name);
}

double server_backoff(const Server *server, int retries) {
    double first = server->settings.worker.backoff;
    return fmin(ldexp(first, retries), fmax(first, MOST_BACKOFF));
}
