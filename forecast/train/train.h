/* A whole run: from a job to a model and its report, in a folder. */
#pragma once

#include <signal.h>

#include "config/job.h"
#include "forecast/diagnose/device_choice.h"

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

/* Returns the report, or JSON's null on a rank that does not lead. When stopped it writes a
 * checkpoint and fails with ERROR_STOPPED. */
json_t *train(DeviceChoice *device, const Job *job, const TrainRequest *request, Error *error);

/* Does all that training does before its first step, and returns what it found. */
json_t *train_check(DeviceChoice *device, const Job *job, Time as_of, Error *error);

/* Times the job's own training step: see forecast/diagnose/bench.h. */
json_t *train_bench(DeviceChoice *device, const Job *job, const char *name, double seconds,
                    Error *error);
