/* Columns over a whole panel. A long series is taken a run at a time, each with the history that
 * its columns depend on, and symbols are shared among the panel's threads. */
#pragma once

#include "data/columns/span.h"

/* Spans of different symbols may be visited at the same time. */
typedef void SpanVisitor(void *context, Span *span);

typedef struct Sweep {
    const Panel *panel;
    const Market *market; /* or NULL */
    int history;          /* 0 is SLOW_HISTORY */
    Time from, until;     /* the bars to visit */
    bool starts_standing; /* with each symbol's last bar before those */
    bool skips_history;   /* and of those, only what forecasts will see: see panel_first_seen() */
} Sweep;

static inline Sweep sweep_of(const Panel *panel, const Market *market) {
    return (Sweep){.panel = panel, .market = market, .from = TIME_MIN, .until = TIME_MAX};
}

static inline Sweep sweep_of_seen(const Panel *panel, const Market *market) {
    Sweep sweep = sweep_of(panel, market);
    sweep.skips_history = true;
    return sweep;
}

void sweep_visit(const Sweep *sweep, SpanVisitor *visit, void *context);

/* `cells`, which has a row for each of the panel's, gets the term's value at the sweep's bars. */
void sweep_cells(double *cells, Sweep sweep, const Term *term);

/* Works out the recipe's kept ingredients, from the fit as it now is. */
void sweep_keep(Panel *panel);
