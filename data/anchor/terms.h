/* The terms of the regression. Each is causal, free of the symbol's unit, and zero where it is not
 * known. Their order is that of the stored weights, so a change here needs a new format. */
#pragma once

#include "data/anchor/sources.h"
#include "data/market.h"

enum { MAX_TERMS = 160, OWN_TERMS = 9, STEP_TERMS = 8 };

/* Terms over a run of bars, a column for each. */
typedef struct Terms {
    Sources sources;
    Market market; /* the plan's */
    int64_t room;
    int count;       /* of those that every step shares */
    float *columns;  /* [MAX_TERMS, room] */
    double *work[4]; /* each of `room` */
    double *seasons[4];
} Terms;

/* Fill the columns from the sources: all of them, or the first OWN_TERMS, whose means over the
 * market are terms too. */
void terms_find(Terms *terms);
void terms_find_own(Terms *terms);

/* [horizon, STEP_TERMS]: the terms that differ by step. The first is how far the baseline's center
 * lies from the plain guess that the regression corrects, in frame_unit(). */
void terms_by_step(float *out, const Terms *terms, int64_t row);
