/* Ridge regressions on one table of terms, for responses that may be missing or wild.
 *
 * With Huber's (1964) loss, it minimises sum huber(y - x w) + penalty |w|^2 / 2 over standardised
 * terms. With the gamma loss y is a size whose mean is exp(x w), as in a generalised linear model
 * (Nelder and Wedderburn, 1972). Both are fitted by Newton's steps with the curvature of least
 * squares, which never changes. The penalty is the one that does best on folds that were left out,
 * so terms that are noise get no weight. The constant is not penalised. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RIDGE_FOLDS = 4 };

#define RIDGE_THRESHOLD 1.5 /* Huber's, in mean residuals */

typedef enum RidgeLoss { RIDGE_HUBER, RIDGE_GAMMA, RIDGE_LOSSES } RidgeLoss;

typedef struct Ridge {
    int width;
    int64_t rows;
    int64_t starts[RIDGE_FOLDS + 1]; /* each fold is a run of rows */
    float *columns;             /* [width, rows], borrowed; ridge_prepare() standardises them */
    double *means, *deviations; /* [width]; a column that hardly varies has an infinite one */
    double *products;           /* [folds, width, width]: lower triangles */
    float *fitted;              /* [rows]: x w, after a fit */
    float *influences;          /* [rows]: the loss's derivative there */
} Ridge;

typedef struct RidgeFit {
    RidgeLoss loss;
    const float *responses; /* [rows]; NaN is a missing one */
    const bool *uses;       /* [width]: the columns that it may use; NULL for all */

    double *weights;  /* [width + 1]: for each column as it was filled, and then the constant */
    double *held_out; /* [folds, width + 1]: the same without each fold; or NULL */
    double penalty;
    double threshold; /* Huber's */
} RidgeFit;

Ridge ridge_create(float *columns, int width, const int64_t starts[RIDGE_FOLDS + 1]);
void ridge_free(Ridge *ridge);

/* Takes in the columns from `first` on, which have been filled since. */
void ridge_prepare(Ridge *ridge, int first);

void ridge_fit(RidgeFit *fit, Ridge *ridge);

/* The derivative of the loss by x w, with its sign turned. */
float ridge_influence(RidgeLoss loss, float response, float fitted, float threshold);
