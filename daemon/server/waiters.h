/* Requests whose reply waits for a job's publishing. */
#pragma once

#include "daemon/server/http.h"
#include "daemon/server/server.h"

typedef struct Waiter {
    Request *request;
    JobState *job;
    int64_t number; /* this and the next are for the two functions */
    void *data;
    double deadline; /* by the monotonic clock; it then gets its reply in any case */
    bool (*is_ready)(const struct Waiter *waiter);
    /* It sees to the reply, unless the request has been refused. */
    void (*end)(const struct Waiter *waiter, bool was_refused);
} Waiter;

/* Refuses the request if too many are waiting. */
void waiters_add(Server *server, Waiter waiter);

/* Replies to those that are ready; or, when tftd is stopping, refuses them all. */
void waiters_advance(Server *server);
