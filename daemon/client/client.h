/* Requests to tftd's socket. The daemon decides; this program only asks, and formats. */
#pragma once

#include <glib.h>

#include "base/json.h"
#include "daemon/cli.h"
#include "daemon/client/views.h"

enum { MOST_PARAMETERS = 4, POLL_MICROSECONDS = 100000 };

typedef struct Call {
    bool is_post;
    const char *collection;    /* "jobs" */
    const char *name, *action; /* either may be NULL */
    struct {
        const char *key, *value; /* one without a value is left out */
    } query[MOST_PARAMETERS];
    const json_t *body; /* or NULL */
    bool is_slow;       /* it has no time limit */
} Call;

typedef bool CommandFunction(const Arguments *arguments, Error *error);

/* A refusal fails with the daemon's own words. */
bool client_fetch(GString *reply, const Arguments *arguments, Call call, Error *error);
json_t *client_call(const Arguments *arguments, Call call, Error *error);

/* Prints the answer, as JSON with --json, and frees it. NULL fails. */
bool client_show(json_t *answer, const Arguments *arguments, View *view, Error *error);

/* The first operand, or NULL. */
const char *client_subject(const Arguments *arguments);
