/* Published forecasts as rows. */
#pragma once

#include "forecast/published.h"
#include "forecast/rows.h"

typedef struct Output {
    Rows *rows;
    int fold; /* of a backtest, from 1, whose CSV says more; or 0 */
} Output;

/* Each is a PublishedSink: for the quantiles, and for VaR and ES. */
bool output_quantiles(void *output, const Published *published, Error *error);
bool output_risk(void *output, const Published *published, Error *error);
