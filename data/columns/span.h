/* A run of one symbol's bars with no restart among them, and the columns that have been worked out
 * over it. Each is filled when it is first read, so no column need know the order of the others;
 * and only as far back as it is read, so the last few values cost far less than all. */
#pragma once

#include <glib.h>

#include "data/averages.h"
#include "data/market.h"
#include "data/panel.h"

#define TERM_LIMIT 10

typedef struct Shelf Shelf;

struct Span {
    const Panel *panel;
    const PanelSymbol *symbol;
    const SymbolFit *fit;
    const Bar *bars;
    int64_t first, count; /* rows of the panel */
    int64_t from;    /* the place of the first value that is wanted; earlier ones are not set */
    double *scratch; /* 2 * count; reading a column may overwrite it */

    const Market *market; /* if terms ask for it */
    const Column *link;
    Shelf *shelf;
};

/* For runs of at most `room` bars. `link` is the column that "*link" stands for. */
void span_create(Span *span, const Panel *panel, int64_t room, const Column *link);
void span_free(Span *span);

/* Forgets every column. These are rows of the panel, and values are wanted from the second. */
void span_move(Span *span, const PanelSymbol *symbol, int64_t first, int64_t from, int64_t end);

/* The same span, with values wanted from so many bars earlier. */
static inline Span span_deepened(const Span *span, int64_t bars) {
    Span deep = *span;
    deep.from = MAX(span->from - bars, 0);
    return deep;
}

/* Each result lasts until the span moves. An ingredient that the recipe lacks is all NaN. */
const double *span_term(Span *span, const Term *term);
const double *span_column(Span *span, const Column *column, double argument);
const double *span_ingredient(Span *span, Ingredient ingredient);

/* The usual reaches of a column: a decay whose half-life is its argument, FAST_DECAY, SLOW_DECAY
 * and a value that is carried forward. */
int reach_of_half_life(const Span *span, const Term *term);
int reach_of_fast_decay(const Span *span, const Term *term);
int reach_of_slow_decay(const Span *span, const Term *term);
int reach_of_carry(const Span *span, const Term *term);

/* `out` becomes the exponentially weighted mean of `x`, which it may be. */
void span_decay(double *out, const Span *span, const double *x, double half_life);

/* A value as the regression takes it: within limits, and zero where it is not known. */
static inline float term_bounded(double x) {
    double bounded = MIN(MAX(x, -TERM_LIMIT), TERM_LIMIT);
    return fabs(x) < INFINITY ? (float)bounded : 0;
}
