/* Walk-forward retraining. Each fold is an ordinary run as of its start, and what tftd would then
 * have served (see forecast/serving.h) forecasts every origin until the next fold starts. */
#pragma once

#include "forecast/train/train.h"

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
} BacktestRequest;

/* Writes forecasts.csv and the report, which it returns. Run again, it keeps the finished folds. */
json_t *backtest(DeviceChoice *device, const Job *job, const BacktestRequest *request,
                 Error *error);
