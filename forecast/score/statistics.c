#include "forecast/score/statistics.h"

#include <math.h>

#include "base/macros.h"

static double mean_of(const double *x, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += x[i];
    }
    return sum / (double)count;
}

static double autocovariance(const double *x, int64_t count, double mean, int64_t lag) {
    double sum = 0;
    for (int64_t i = lag; i < count; i++) {
        sum += (x[i] - mean) * (x[i - lag] - mean);
    }
    return sum / (double)count;
}

/* By the finite series for whole degrees of freedom: Abramowitz and Stegun, 26.7.3 and 26.7.4. */
double statistics_student_p(double t, int64_t freedom) {
    double angle = atan(fabs(t) / sqrt((double)freedom));
    double term = freedom % 2 ? cos(angle) : 1;
    double sum = 0;
    for (int64_t power = freedom % 2; power <= freedom - 2; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
    }
    double inside = freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return isnan(t) ? NAN : fmax(1 - inside, 0);
}

MeanTest statistics_test_mean(const double *x, int64_t count, int64_t overlap,
                              double least_variance) {
    MeanTest test = {.mean = mean_of(x, count), .statistic = NAN, .p = NAN};
    test.lags = overlap + (int64_t)(4 * pow((double)count / 100, 2.0 / 9));
    if (count < 2 * test.lags + 2) {
        return test; /* too few dates to say anything */
    }
    double independent = autocovariance(x, count, test.mean, 0);
    double variance = independent;
    double weights = 1;
    double squares = 1;
    for (int64_t lag = 1; lag <= test.lags; lag++) {
        double weight = 1 - (double)MAX(lag - overlap, 0) / (double)(test.lags - overlap + 1);
        variance += 2 * weight * autocovariance(x, count, test.mean, lag);
        weights += 2 * weight;
        squares += 2 * weight * weight;
    }
    variance = MAX(MAX(variance, independent) / ((double)count - weights), least_variance);
    test.statistic = test.mean == 0 ? 0 : test.mean / sqrt(variance);
    test.p = statistics_student_p(test.statistic, (int64_t)((double)count / squares));
    return test;
}

double statistics_sharpe(const double *returns, int64_t count, double per_year) {
    double mean = mean_of(returns, count);
    double variance = autocovariance(returns, count, mean, 0) * (double)count / (double)(count - 1);
    return variance > 0 ? mean / sqrt(variance) * sqrt(per_year) : NAN;
}
