#include "daemon/server/waiters.h"

/* Well short of a listener's connections, so that others are still answered. */
enum { MOST_WAITERS = MAX_CONNECTIONS / 2 };

void waiters_add(Server *server, Waiter waiter) {
    if (server->waiters.length >= MOST_WAITERS) {
        http_refuse(waiter.request, MHD_HTTP_TOO_MANY_REQUESTS,
                    "%d requests are waiting for publications already; try again", MOST_WAITERS);
        waiter.end(&waiter, true);
        return;
    }
    g_queue_push_tail(&server->waiters, g_memdup2(&waiter, sizeof waiter));
    server_wake(server);
}

void waiters_advance(Server *server) {
    for (guint left = server->waiters.length; left > 0; left--) {
        g_autofree Waiter *waiter = g_queue_pop_head(&server->waiters);
        if (server->stopping) {
            http_refuse(waiter->request, MHD_HTTP_SERVICE_UNAVAILABLE, "tftd is stopping");
            waiter->end(waiter, true);
        } else if (waiter->is_ready(waiter) || clock_monotonic() >= waiter->deadline) {
            waiter->end(waiter, false);
        } else {
            g_queue_push_tail(&server->waiters, g_steal_pointer(&waiter));
        }
    }
}
