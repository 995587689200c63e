/* What books need of the forecasts. Those come symbol by symbol, and are kept here until they can
 * be read time by time. */
#pragma once

#include <glib.h>

#include "forecast/risk/risk.h"

/* Steps and levels are the job's risk steps and levels. */
typedef struct Quote {
    int64_t row;
    Time origin;
    double scale;     /* of the next log return */
    Time *times;      /* [steps] */
    Status *statuses; /* [steps] */
    Risk *moves;      /* [steps, levels]: VaR and ES as sizes of log returns; NULL if unavailable */
} Quote;

/* Appends to an array from quotes_create(). A symbol's origins come in order. */
void quotes_add(GArray *quotes, const Forecast *forecast);
GArray *quotes_create(void);

/* The last at or before `time`, or NULL. */
const Quote *quotes_at(const GArray *quotes, Time time);
