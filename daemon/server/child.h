/* A worker process: it prints JSON lines on its output, and plain ones on its error stream. */
#pragma once

#include <glib.h>
#include <uv.h>

#include "base/json.h"

typedef struct Child Child;

typedef struct ChildEvents {
    void (*on_message)(void *context, json_t *message); /* this and the next may be NULL */
    void (*on_log)(void *context, const char *line);
    /* `why` is of kind ERROR_NONE on success. The child is gone after this. */
    void (*on_end)(void *context, const Error *why);
    void *context;
} ChildEvents;

typedef struct ChildLimits {
    double hang_timeout, stop_timeout;
    bool in_all;         /* the first is for its whole life, however much it prints */
    bool is_plain;       /* its output is lines like those of its error stream */
    int stop_signal;     /* or 0 for SIGTERM */
    bool is_nice;        /* it gives way to the others for the CPU */
    const char *input;   /* a short text for its standard input; or NULL */
    bool takes_requests; /* there, in place of that */
} ChildLimits;

/* A command's words, which the array owns. */
GPtrArray *words_new(void);
void words_add(GPtrArray *words, const char *format, ...) PRINTF_LIKE(2, 3);

/* Takes over `words`. A failure to start comes as on_end, later. */
Child *child_start(uv_loop_t *loop, GPtrArray *words, ChildEvents events, ChildLimits limits);

/* Sends a line, once the last has been answered. It may then be silent until the next. */
void child_request(Child *child, const char *line);
void child_rest(Child *child);

/* Ends its input, so that it exits; and SIGKILL if it does not. */
void child_release(Child *child);

/* The stop signal, and SIGKILL if that is not enough. */
void child_stop(Child *child);

int child_pid(const Child *child);
