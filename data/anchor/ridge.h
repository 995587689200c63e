/* Ridge regressions on one table of terms, for responses that may be missing or wild. The penalty
 * is the one that does best on dates that were left out, so terms that are noise get no weight. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { RIDGE_FOLDS = 4 };

typedef enum RidgeLink {
    RIDGE_HUBER, /* the response is the sum, and far ones count as if they were nearer */
    RIDGE_GAMMA, /* it is a size, whose mean is e to the sum */
} RidgeLink;

typedef struct Ridge {
    int width;
    int64_t starts[RIDGE_FOLDS + 1]; /* the rows of each fold, which is a span of dates */
    int64_t rows;
    float *columns;             /* [width, rows], for the caller to fill */
    double *means, *deviations; /* [width] */
    double *products;           /* [folds, width, width] */
    double *room;
    float *sums, *pulls; /* [rows] */
} Ridge;

/* Set `width` and `starts` first. Free it whether or not this succeeds. */
bool ridge_create(Ridge *ridge, Error *error);
void ridge_free(Ridge *ridge);

/* Takes in the columns from `first` on, which have been filled since; it standardises them. */
void ridge_prepare(Ridge *ridge, int first);

/* `weights` gets one for each column as it was filled, and then the constant. Afterwards `sums`
 * holds each row's. NaN is a missing response. */
void ridge_fit(double *weights, Ridge *ridge, const float *responses, RidgeLink link);
