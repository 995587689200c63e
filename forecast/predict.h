/* Forecasts as they are published: in the target's own unit, each with a status. */
#pragma once

#include "data/dataset.h"
#include "forecast/risk/risk.h"

typedef struct PredictRequest {
    Time as_of;
    Time from, to; /* a range of origins; `from` is TIME_MAX for each active symbol's last bar */
    Time outcomes_from;         /* the bars are read back to here too; or 0 */
    bool baseline_only;         /* leave the network out */
    const char *const *symbols; /* none stands for all */
    int symbol_count;
    ForecastSink *watch; /* sees each forecast before it is published; or NULL */
    void *watcher;
} PredictRequest;

/* One step of one origin. */
typedef struct Published {
    const char *symbol, *status;
    TimeText origin, time;
    double origin_value;
    int step; /* from 1 */
    const Quantiles *quantiles;
    double values[MAX_JOB_QUANTILES]; /* NaN if the status is "unavailable" */
    double baseline[MAX_JOB_QUANTILES];
    double outcome; /* NaN if it is not among the bars */
    const Job *job;
    const Risk *risks; /* one for each of the job's levels; NULL unless it is one of its steps */
    double loss, volatility;
} Published;

typedef bool PublishedSink(void *context, const Published *published, Error *error);

/* Reads what the request needs. Free the dataset whether or not this succeeds. */
bool predict_read(Dataset *dataset, const Model *model, const PredictRequest *request,
                  Error *error);

/* The rows that the request asks for. */
bool predict_origins(Origins *origins, const Dataset *dataset, const PredictRequest *request,
                     Error *error);

/* By symbol, origin and step. */
bool predict_run(Ops *ops, const Model *model, const Dataset *dataset,
                 const PredictRequest *request, PublishedSink *sink, void *context, Error *error);
