/* The loss of a quantile, by which forecasts are trained, reported, backtested and scored live. */
#pragma once

static inline double pinball(double forecast, double outcome, double quantile) {
    return (forecast - outcome) * (forecast > outcome ? 1 - quantile : -quantile);
}
