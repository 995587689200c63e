#include "daemon/server/server.h"

#include <inttypes.h>

void server_wake(Server *server) {
    if (!uv_is_closing((uv_handle_t *)&server->waker)) {
        uv_idle_start(&server->waker, server->on_wake);
    }
}

json_t *server_run_file(const Server *server, int64_t run, const char *name) {
    return json_sprintf("%s/runs/%" PRId64 "%s", server->settings.state, run, name);
}
