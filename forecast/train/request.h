/* What a run is asked to do, beside its job. */
#pragma once

#include <signal.h>

#include "base/date.h"
#include "base/json.h"
#include "ops/ranks.h"

/* How the caller watches a run, and stops it. */
typedef struct Watcher {
    void (*on_progress)(void *context, const json_t *progress); /* a few times a second; or NULL */
    void *context;
    const volatile sig_atomic_t *stop;
} Watcher;

typedef struct TrainRequest {
    const char *folder;
    Time as_of;
    const char *parent; /* the model that a warm start continues from; NULL for the folder's own */
    bool resume;        /* from the folder's checkpoint, if it has one */
    bool restart;       /* discard the checkpoints; with `resume`, only if they cannot be used */
    bool backtest;      /* known inputs need no values past the end of the data */
    const char *page;   /* see forecast/score/report.h */
    Watcher watcher;
} TrainRequest;

enum { MAX_FOLDS = 10000 };

typedef struct BacktestRequest {
    const char *folder;
    Time from;    /* the first origin; TIME_MIN for the start of the job's test dates */
    Time as_of;   /* the last bar to use */
    double every; /* seconds between retrainings; 0 for `folds` equal shares of the dates */
    int folds;
    const char *page; /* see forecast/score/report.h */
    Ranks *ranks;     /* or NULL */
    Watcher watcher;
    bool exact; /* as an Output's */
} BacktestRequest;
