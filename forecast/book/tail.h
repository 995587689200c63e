/* The worst of a sample of profits, and the weights on them that give VaR and ES. Both are then
 * means over scenarios, so the holdings' means sum to the book's. VaR's weights are a triangle
 * about rank (1 - level) * (count + 1), about as wide as that rank is uncertain. */
#pragma once

#include "forecast/paths/scenarios.h"
#include "forecast/risk/risk.h"

typedef struct TailWeights {
    int count;
    int dates[SCENARIOS]; /* the worst first */
    Risk weights[MAX_RISK_LEVELS][SCENARIOS];
} TailWeights;

/* `profits[i]` is that of `dates[i]`; there are from 1 to SCENARIOS. */
void tail_find(TailWeights *tail, const double *profits, const int *dates, int count,
               const Quantiles *levels);

/* The means of a series [all dates] under the weights of a level. */
Risk tail_means(const TailWeights *tail, int level, const float *series);
