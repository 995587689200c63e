/* GJR-GARCH(1, 1) (Glosten, Jagannathan and Runkle, 1993), fitted to one series of returns:
 *
 *     next variance = omega + (alpha + gamma [the return fell]) return^2 + beta variance
 *
 * The errors are Student's t. The four parameters maximise its likelihood, by Fisher's scoring
 * within bounds. Its degrees of freedom are those of a short list whose mean size fits best. */
#pragma once

#include <stdint.h>

typedef struct Garch {
    double omega, alpha, gamma, beta;
} Garch;

/* NaN is a missing return. With too few of them, all four are zero. */
Garch garch_fit(const double *returns, int64_t count);

/* The parameters of a usual share, around this variance. */
static inline Garch garch_usual(double variance) {
    return (Garch){.omega = 0.02 * variance, .alpha = 0.04, .gamma = 0.06, .beta = 0.91};
}

static inline double garch_persistence(Garch g) {
    return g.alpha + g.gamma / 2 + g.beta;
}

static inline double garch_news(Garch g, double change) {
    return (g.alpha + (change < 0 ? g.gamma : 0)) * change * change;
}
