/* Value at risk and expected shortfall, as positive fractions of a position's value, from an origin
 * to a step. ES is above VaR, and neither falls as the level or the step rises. docs/risk.md has
 * the method. */
#pragma once

#include "forecast/forecaster.h"

typedef struct Risk {
    double var, es;
} Risk;

typedef enum RiskModel {
    RISK_MODEL,
    RISK_EWMA,
    RISK_GARCH,
    RISK_HISTORY,
    RISK_MODEL_COUNT
} RiskModel;

enum { MAX_RISKS = MAX_HORIZON * MAX_RISK_LEVELS };

/* [the job's risk steps, its levels]; NaN where there is no forecast. */
void risk_find(Risk *risks, const Forecast *forecast, RiskModel model);

/* What the job's side loses by a log return. */
double risk_loss(const Job *job, double log_return);

/* The regression's deviation of the next bar's return, annualised. */
double risk_volatility(const Forecast *forecast);
