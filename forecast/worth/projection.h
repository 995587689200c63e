/* Takes terms out of the regression without fitting it again. Each is replaced by the best linear
 * guess at it from those that stay, which is what least squares would do with them:
 *
 *     w_kept <- w_kept + (C_kept,kept + lambda)^-1 C_kept,dropped w_dropped
 *
 * where C holds the terms' correlations, and lambda is the terms over the rows. Holding a term at
 * its mean would not do, since terms that are much alike have weights that offset each other. */
#pragma once

#include "data/origins.h"
#include "forecast/members/regression/regression.h"

typedef struct Projection {
    int horizon, width; /* the steps and the terms */
    double *means,
        *deviations;     /* [horizon, terms]; a term that hardly varies has an infinite one */
    float *correlations; /* [horizon, terms, terms] */
    double lambda;
} Projection;

/* From the terms at these origins, of which there is at least one. It reads no outcome. */
Projection projection_create(const Members *members, const Panel *panel, const Origins *origins);
void projection_free(Projection *projection);

/* Changes every set of the regression's weights. `is_dropped` is [terms]. */
void projection_drop(Regression *regression, const Projection *projection, const bool *is_dropped);
