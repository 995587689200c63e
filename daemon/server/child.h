/* A worker process: it prints JSON lines on its output, and plain ones on its error stream. */
#pragma once

#include <uv.h>

#include "base/json.h"
#include "base/text.h"

typedef struct Child Child;

typedef struct ChildEvents {
    void (*on_message)(void *context, json_t *message); /* may be NULL */
    void (*on_log)(void *context, const char *line);
    /* `why` is of kind ERROR_NONE on success. The child is gone after this. */
    void (*on_end)(void *context, const Error *why);
    void *context;
} ChildEvents;

typedef struct ChildLimits {
    double hang_timeout, stop_timeout;
    bool in_all;       /* the first is for its whole life, however much it prints */
    int stop_signal;   /* or 0 for SIGTERM */
    const char *input; /* a short text for its standard input; or NULL */
} ChildLimits;

/* `words` is a list of strings, which this takes over. A failure to start comes as on_end, later.
 * Only if memory fails is the result NULL, and then nothing is called. */
Child *child_start(uv_loop_t *loop, json_t *words, ChildEvents events, ChildLimits limits);

/* The stop signal, and SIGKILL if that is not enough. */
void child_stop(Child *child);

int child_pid(const Child *child);
