/* What the data says against a forecast from an origin. */
#pragma once

#include "data/panel.h"

/* In order of gravity. docs/jobs.md says what each means. */
#define STATUSES(X)                                                                                \
    X(OK, "ok")                                                                                    \
    X(NEW_SYMBOL, "new_symbol")                                                                    \
    X(SHORT_HISTORY, "short_history")                                                              \
    X(RETRAIN, "retrain")                                                                          \
    X(IRREGULAR, "irregular")                                                                      \
    X(STALE, "stale")                                                                              \
    X(SUSPECT, "suspect")                                                                          \
    X(IN_SAMPLE, "in_sample")                                                                      \
    X(BASELINE, "baseline")                                                                        \
    X(UNAVAILABLE, "unavailable")

#define STATUS_ROW(id, name) STATUS_##id,
typedef enum Status { STATUSES(STATUS_ROW) } Status;

const char *status_name(Status status);

typedef struct Doubt {
    Status status;
    const char *reason; /* NULL if there is nothing to add */
} Doubt;

/* The gravest that holds, or STATUS_OK. */
Doubt doubt_at(const Panel *panel, const PanelSymbol *symbol, int64_t row);
