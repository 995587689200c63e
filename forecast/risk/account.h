/* One run of VaR and ES against what was lost: that of one symbol or book, by one forecaster. It is
 * tallied for each level and step, over all dates and by year. Start from {0}. */
#pragma once

#include <glib.h>

#include "forecast/risk/exceptions.h"
#include "forecast/risk/risk.h"

enum { CHART_POINTS = 250 };

typedef struct Account {
    int64_t origins;
    int first_year;
    GArray *tallies; /* [all dates and then each year, steps, levels] */
    BaselWindow window;
} Account;

typedef struct AccountEntry {
    const Job *job;
    Time origin;
    Time interval;        /* of the bars */
    const Risk *risks;    /* [steps, levels]; NaN where there was no forecast */
    const double *losses; /* [steps]; NaN where it is not known */
} AccountEntry;

/* Origins come in order. */
void account_add(Account *account, const AccountEntry *entry);

/* Appends a row for each tally, which gives `name` under `key`: see docs/risk.md. */
void account_describe(json_t **rows, const Account *account, const Job *job, const char *key,
                      const char *name);
void account_free(Account *account);

/* The latest losses and their VaR. Start from {0}. */
typedef struct RiskChart {
    struct {
        Time origin;
        float loss, var;
    } points[CHART_POINTS]; /* a ring */
    int64_t count;
} RiskChart;

/* Passes over a point that lacks either figure. */
void risk_chart_add(RiskChart *chart, Time origin, double loss, double var);
json_t *risk_chart_describe(const RiskChart *chart, bool dates_only);
