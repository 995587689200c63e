/* The regression's terms over a panel: its design matrix, a span or a sample at a time. */
#pragma once

#include "data/columns/sweep.h"
#include "data/future.h"
#include "data/origins.h"
#include "forecast/members/regression/regression.h"

typedef struct Design {
    const Members *members;
    const Terms *terms;
    Market market;
    Sweep sweep; /* over all dates that are seen */
} Design;

/* It points into itself, so it cannot be moved. */
void design_open(Design *design, const Members *members, const Terms *terms, const Panel *panel);
void design_close(Design *design);

/* The terms over one span. */
typedef struct DesignSpan {
    const Design *design;
    Span *span;
    float *shared;  /* [shared terms, the span's bars] */
    float *by_step; /* [horizon, the other terms], for one origin */
    float *offsets; /* [horizon]: the guess, in the step's reference frame */
    Future future;
} DesignSpan;

DesignSpan design_span_open(const Design *design, Span *span);
void design_span_close(DesignSpan *terms);

/* Fills `by_step` and `offsets`. */
void design_span_move(const DesignSpan *terms, int64_t row);

/* What a sample holds for each step, after its terms. */
typedef enum Extra {
    EXTRA_RESPONSE, /* the outcome less the guess, in the reference frame */
    EXTRA_SCALE,    /* the baseline's, there */
    EXTRA_PATH,     /* for a price: the volatility of the bars on the way, over the baseline's */
    EXTRA_COUNT
} Extra;

typedef struct Sample {
    int64_t rows;
    Time *times;    /* rising: of each row's origin or, without `until`, of its horizon's end */
    float *columns; /* [all terms, rows]; only the shared ones are filled */
    float *steps;   /* [horizon, the other terms and then the extras, rows] */
    int step_terms;
} Sample;

/* With the outcomes before `until`; or, if that is TIME_MAX, those of each origin's own horizon. */
Sample sample_take(const Design *design, const Origins *origins, Time until);
void sample_free(Sample *sample);

static inline float *sample_step(const Sample *s, int h, int term) {
    return s->steps + ((int64_t)h * (s->step_terms + EXTRA_COUNT) + term) * s->rows;
}

static inline float *sample_extra(const Sample *s, int h, Extra extra) {
    return sample_step(s, h, s->step_terms + (int)extra);
}

/* The response of the scale's regression, from what the center's left. */
float sample_size(const Sample *sample, int h, int64_t row, float residual);
