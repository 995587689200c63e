/* A risk job's forecasts against what was lost, for each symbol, level and step, over all dates and
 * by year. Start with the job, and the rest zero. */
#pragma once

#include <glib.h>

#include "forecast/risk/risk.h"

typedef struct Ledger {
    const Job *job;
    const char *rivals[MEMBER_COUNT]; /* the names of those that it has met */
    GPtrArray *pages;                 /* one for each symbol, as they came */
    GHashTable *by_symbol;
} Ledger;

/* A ForecastSink, which does nothing for a job without `risk`. Each symbol's origins come in order.
 */
bool ledger_add(void *ledger, const Forecast *forecast, Error *error);

/* Adds "risk", "risk_rivals", "risk_latest" and "risk_charts" to a report: see docs/risk.md. */
void ledger_describe(json_t **report, const Ledger *ledger);
void ledger_free(Ledger *ledger);
