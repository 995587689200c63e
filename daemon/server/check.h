/* Whether a job's forecasts can be used this morning: the one answer that `tftctl check`, the
 * status, the dashboard, the metric and the notices all give. */
#pragma once

#include "daemon/server/server.h"

/* When a reason is news, for whoever has been told of it once. */
typedef enum News {
    NEWS_ONCE,    /* its figures and dates change by the night */
    NEWS_IF_TEXT, /* it names symbols, and others are news */
    NEWS_NEVER,   /* it is about the notices themselves */
} News;

typedef struct Reason {
    const char *code;
    News news;
    char *text;
} Reason;

/* The reasons why not. */
GArray *check_reasons(const JobState *job);

/* A list with a "code" and a "text" for each. */
json_t *check_describe(const GArray *reasons);
