/* Columns over a whole panel. A long series is taken a run at a time, each with the history that
 * its columns depend on, and symbols are shared among the panel's threads. */
#pragma once

#include "data/columns/span.h"

/* The span's rows before `from` are there only as history. Spans of different symbols may be
 * visited at the same time. */
typedef void SpanVisitor(void *context, Span *span, int64_t from);

typedef struct Sweep {
    const Panel *panel;
    const Market *market; /* or NULL */
    int history;          /* 0 is SLOW_HISTORY */
    Time from, until;     /* the bars to visit */
    bool skips_history;   /* and of those, only what forecasts will see: see panel_first_seen() */
} Sweep;

static inline Sweep sweep_of(const Panel *panel, const Market *market) {
    return (Sweep){.panel = panel, .market = market, .from = TIME_MIN, .until = TIME_MAX};
}

void sweep_visit(const Sweep *sweep, SpanVisitor *visit, void *context);

/* `cells` gets the term's value at each of the panel's bars. */
void sweep_cells(double *cells, const Panel *panel, const Market *market, const Term *term);

/* Works out the recipe's kept ingredients, from the fit as it now is. */
void sweep_keep(Panel *panel);

/* Finds the market's means of those of `terms` that are "market.", and what "*link" needs. With
 * `bounded` each symbol counts as the regression takes it, and otherwise only where it is known. */
void sweep_market(Market *market, const Panel *panel, const Term *terms, int count, bool bounded);
