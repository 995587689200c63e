/* A backtest's way through its trained folds: what would have been served, and how that did. */
#pragma once

#include "base/file.h"
#include "data/dataset.h"
#include "forecast/diagnose/device_choice.h"
#include "forecast/serving.h"
#include "forecast/train/request.h"

typedef struct Backtest {
    DeviceChoice *device;
    const Job *job;
    const BacktestRequest *request;
    Dataset whole; /* without data.history, which each fold applies for itself */
    Time *starts;  /* [folds + 1] */
    int folds;
    Standing standing; /* as tftd would have had it; a fold's model is its number from 1 */
} Backtest;

bool backtest_fold_path(Path *path, const Backtest *backtest, int fold, const char *name,
                        Error *error);

/* Puts a trained fold before the serving policy, as tftd would its run. `about`, unless it is NULL,
 * becomes the fold's entry in the report. */
bool backtest_judge(Backtest *backtest, int fold, json_t **about, Error *error);

/* Writes the CSV files, and returns the report. */
json_t *backtest_walk(Backtest *backtest, Error *error);
