/* A run of one symbol's bars with no restart among them, and the columns that have been worked out
 * over it. Each is filled when it is first read, so no column need know the order of the others. */
#pragma once

#include <glib.h>

#include "data/averages.h"
#include "data/market.h"
#include "data/panel.h"

#define TERM_LIMIT 10

struct Span {
    const Panel *panel;
    const PanelSymbol *symbol;
    const SymbolFit *fit;
    const Bar *bars;
    int64_t first, count; /* rows of the panel */
    double *scratch;      /* 2 * count; reading a column may overwrite it */

    Market market; /* borrowed, if terms ask for it */
    const Column *link;
    int64_t room;
    GArray *entries;
    guint filled;
};

/* For runs of at most `room` bars. `link` is the column that "*link" stands for. */
void span_create(Span *span, const Panel *panel, int64_t room, const Column *link);
void span_free(Span *span);

/* Forgets every column. */
void span_move(Span *span, const PanelSymbol *symbol, int64_t first, int64_t count);

/* Each result lasts until the span moves. An ingredient that the recipe lacks is all NaN. */
const double *span_term(Span *span, const Term *term);
const double *span_column(Span *span, const Column *column, double argument);
const double *span_ingredient(Span *span, Ingredient ingredient);

/* `out` becomes the exponentially weighted mean of `x`, which it may be. */
void span_decay(double *out, const Span *span, const double *x, double half_life);

/* A value as the regression takes it: within limits, and zero where it is not known. */
static inline float term_bounded(double x) {
    double bounded = MIN(MAX(x, -TERM_LIMIT), TERM_LIMIT);
    return fabs(x) < INFINITY ? (float)bounded : 0;
}
