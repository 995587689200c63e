/* Requests to tftd's socket. The daemon decides; this program only asks, and formats. */
#pragma once

#include "base/json.h"
#include "base/text.h"
#include "daemon/cli.h"

typedef struct Call {
    const char *method, *collection; /* "GET", "jobs" */
    const char *name, *action;       /* either may be NULL */
    const char *key, *value;         /* a query parameter, unless the value is NULL */
    json_t *query;                   /* more of them, as an object; taken over; or NULL */
    bool is_slow;                    /* it has no time limit */
    json_t *body;                    /* taken over; or NULL */
} Call;

/* A refusal fails with the daemon's own words. */
bool client_fetch(Text *reply, const Arguments *arguments, Call call, Error *error);
json_t *client_call(const Arguments *arguments, Call call, Error *error);
