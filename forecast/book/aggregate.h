/* A book's VaR and ES from its holdings' forecasts. The forecasts say how far each holding may
 * move, and past dates say how much of that adds up:
 *
 *     risk = sum |value| * the holding's published move  *  the share that is not diversified away.
 *
 * Each past date, with its residuals at today's scales, gives the book a profit. Two estimates of
 * the share come from those: by tails       the book's tail over the sum of its holdings', as in
 * filtered historical simulation. What the published moves add to those tails is in part each
 * symbol's noise, so only a power of it is taken: the square of the second share. by deviations the
 * book's deviation over the sum of its holdings'. Past one step they are long-run deviations, for
 * markets that follow each other by a bar or so. The first sees skew and joint crashes, but rests
 * on some ten dates; the second is steady. So the first has a third of the weight, more where they
 * differ by more than noise, and less as 1 / sqrt(step), since a sum forgets its terms' shape.
 * Correlations move, so the share is then taken half the way, in logs, to that of the latest
 * returns under RiskMetrics' decay.
 *
 * Risk is published for the job's side. A holding on the other side takes the same move, drawn
 * towards its own tail on that side by the same weights.
 *
 * So a book of one holding has that symbol's published risk, and a perfect hedge has none. A
 * holding's contribution is Euler's: its loss at its expected move, given the book's. */
#pragma once

#include "forecast/risk/risk.h"

enum { RECENT_DATES = 250 };

#define RECENT_DECAY 0.94

/* Residuals at some dates. */
typedef struct Sample {
    const int *dates; /* rising */
    int count;
    int all_dates; /* that a series of residuals has */
} Sample;

/* One symbol at one origin. */
typedef struct Asset {
    double scale;                /* of the next log return */
    const float *residuals;      /* [all dates] */
    const Risk *moves;           /* [steps, levels]: the published risk, as sizes of log returns */
    double recent[RECENT_DATES]; /* simple returns, the latest first */

    /* From aggregate_prepare(), all at today's scale but the last. */
    Risk tails[2][MAX_RISK_LEVELS]; /* by Side: what one unit loses on the past dates */
    Risk mirror[MAX_RISK_LEVELS];   /* the log of the other side's risk over the published side's */
    double deviation, long_deviation, recent_deviation;
} Asset;

/* Completes an asset, on the dates that a book of it alone would have. */
void aggregate_prepare(Asset *asset, const Job *job, Sample sample);

typedef struct Portfolio {
    int count;
    const double *values;
    const Asset *const *assets;
    const double *recent; /* [RECENT_DATES]: its profits */
} Portfolio;

/* `totals` is [steps, levels], and `parts` [steps, levels, holdings], which sum to them. No total
 * is negative or falls as the level or step rises, and ES is at least VaR. */
void aggregate(Risk *totals, Risk *parts, const Portfolio *portfolio, const Job *job,
               Sample sample);

/* RiskMetrics' deviation, of returns or profits that have the latest first. */
double aggregate_recent_deviation(const double recent[RECENT_DATES]);
