/* Value at risk and expected shortfall, as positive fractions of a position's value, from an origin
 * to a step. ES is above VaR, and neither falls as the level or the step rises. docs/risk.md has
 * the method. */
#pragma once

#include "forecast/forecast.h"

enum { MAX_RISKS = MAX_HORIZON * MAX_RISK_LEVELS };

/* [the job's risk steps, its levels], by a rival or, with NULL, by the model itself. They are NaN
 * where there is no forecast. */
void risk_find(Risk *risks, const Forecast *forecast, const MemberFit *rival);

/* Whether a member of the model is a rival in risk. */
bool risk_has_rival(const MemberFit *member);

/* What the job's side loses by a log return; and what it did lose by a step, or NaN. */
double risk_loss(const Job *job, double log_return);
double risk_outcome(const Forecast *forecast, int step);

/* The regression's deviation of the next bar's return, annualised. */
double risk_volatility(const Forecast *forecast);
