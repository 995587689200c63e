/* Walk-forward retraining. Each fold is an ordinary run as of its start, and what tftd would then
 * have served (see forecast/serving.h) forecasts every origin until the next fold starts. */
#pragma once

#include "forecast/train/train.h"

/* Writes forecasts.csv, perhaps risk.csv, and the report, which it returns. Run again, it keeps the
 * finished folds. */
json_t *backtest(DeviceChoice *device, const Job *job, const BacktestRequest *request,
                 Error *error);
