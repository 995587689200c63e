/* A forecast as it is published: a step at a time, in the target's own unit. */
#pragma once

#include "forecast/forecast.h"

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

typedef struct Publisher {
    PublishedSink *sink;
    void *context;
} Publisher;

/* A ForecastSink for a stream, which passes each step on. */
bool publisher_add(void *publisher, const Forecast *forecast, Error *error);

/* The forecast's status at a step, from 1: it is in_sample if the network trained on that outcome.
 */
Status published_status(const Forecast *forecast, int step);
