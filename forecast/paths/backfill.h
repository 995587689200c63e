/* Residuals for the dates that a symbol with a short history lacks, by proxy regression. On its own
 * dates, least squares gives
 *
 *     own = a * market + b * proxy + rest,
 *
 * where the proxy is the candidate that explains most beside the market. A date that it lacks takes
 * that date's market and proxy, and the rest of one of its own dates. So it keeps its variance, and
 * its ties both to the market and to its nearest relative. */
#pragma once

/* Each series is [steps, dates], with NaN at every step of a date that it lacks. */
typedef struct Backfill {
    int steps, dates;
    const float *market; /* which lacks no date */
    const float *const *candidates;
    int candidate_count;
} Backfill;

/* Leaves no NaN in `own`. With too few dates to regress on, it follows the market. */
void backfill(float *own, const Backfill *from);
