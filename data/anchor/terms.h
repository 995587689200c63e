/* The terms of the regression. Each is causal, free of the symbol's unit, and zero where it is not
 * known. Their order is that of the stored weights, so a change here needs a new format. */
#pragma once

#include "data/anchor/sources.h"
#include "data/market.h"

enum { MAX_TERMS = 160, STEP_TERMS = 8 };

/* Terms over a run of bars, a column for each. */
typedef struct Terms {
    Sources sources;
    bool across;
    Market market;
    int64_t room;
    int count;       /* of those that every step shares */
    float *columns;  /* [MAX_TERMS, room] */
    double *work[4]; /* each of `room` */
    double *seasons[4];
} Terms;

/* Called for each run of bars; its rows before `from` are only there as history. */
typedef void TermsVisitor(void *context, const Terms *terms, int64_t from);

/* Free them whether or not this succeeds. */
bool terms_create(Terms *terms, const Panel *panel, const Bars *bars, Error *error);
void terms_free(Terms *terms);

/* All bars before `until`. */
void terms_visit(Terms *terms, Time until, TermsVisitor *visit, void *context);

/* [horizon, STEP_TERMS]: the terms that differ by step. The first is how far the baseline's center
 * lies from the plain guess that the regression corrects, in frame_unit(). */
void terms_by_step(float *out, const Terms *terms, int64_t row);
