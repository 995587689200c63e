/* Tests on a series with one value for each date, in which neighbours may be correlated. */
#pragma once

#include <stdint.h>

typedef struct MeanTest {
    double mean, statistic;
    double p; /* two-sided, from Student's distribution */
    int64_t lags;
} MeanTest;

/* Whether the mean is zero: on loss differences this is Diebold and Mariano's test. The first
 * `overlap` lags count in full, and as many more as Newey and West's rule gives count less and
 * less. The variance of the mean is at least that of independent values, and at least
 * `least_variance`. Few dates are allowed for: the variance is corrected for the mean that was
 * taken out, and has the degrees of freedom that its lags leave. */
MeanTest statistics_test_mean(const double *x, int64_t count, int64_t overlap,
                              double least_variance);

/* The chance of a t at least this far from zero. */
double statistics_student_p(double t, int64_t freedom);

/* The mean over the standard deviation, times the root of `per_year`; NaN if nothing varies. */
double statistics_sharpe(const double *returns, int64_t count, double per_year);
