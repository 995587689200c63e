#include "data/columns/sweep.h"

#include <pthread.h>

#include "data/columns/columns.h"
#include "data/parts.h"

enum { RUN_BARS = 8192, LEAST_MARKET_AGE = 6 };

typedef struct Visit {
    const Sweep *sweep;
    SpanVisitor *visit;
    void *context;
} Visit;

static void visit_part(Panel *part, void *visit) {
    const Visit *v = visit;
    int history = MAX(v->sweep->history, SLOW_HISTORY);
    Span span;
    span_create(&span, v->sweep->panel, MIN(part->longest, RUN_BARS + history),
                &column_market_link);
    if (v->sweep->market) {
        span.market = *v->sweep->market;
    }
    for (const PanelSymbol *s = part->symbols; s < part->symbols + part->symbol_count; s++) {
        int64_t end = panel_row_at(part, s, v->sweep->until);
        int64_t from = panel_row_at(part, s, v->sweep->from);
        if (v->sweep->skips_history) {
            from = MAX(from, panel_first_seen(part, s));
        }
        while (from < end) {
            int64_t first = from - MIN(part->bars[from].age - 1, history);
            int64_t stop = panel_restart_after(part, from, MIN(end, from + RUN_BARS));
            span_move(&span, s, first, stop - first);
            v->visit(v->context, &span, from);
            from = stop;
        }
    }
    span_free(&span);
}

void sweep_visit(const Sweep *sweep, SpanVisitor *visit, void *context) {
    parts_run(sweep->panel, visit_part,
              &(Visit){.sweep = sweep, .visit = visit, .context = context});
}

typedef struct Cells {
    double *cells;
    const Term *term;
} Cells;

static void copy_cells(void *cells, Span *span, int64_t from) {
    const Cells *c = cells;
    const double *values = span_term(span, c->term);
    for (int64_t row = from; row < span->first + span->count; row++) {
        c->cells[row] = values[row - span->first];
    }
}

void sweep_cells(double *cells, const Panel *panel, const Market *market, const Term *term) {
    Sweep sweep = sweep_of(panel, market);
    sweep.history = term->column->history + SLOW_HISTORY;
    sweep_visit(&sweep, copy_cells, &(Cells){.cells = cells, .term = term});
}

static void copy_kept(void *kept, Span *span, int64_t from) {
    float **outputs = kept;
    for (Ingredient i = 0; i < KEPT_COUNT; i++) {
        if (!outputs[i]) {
            continue;
        }
        const double *values = span_ingredient(span, i);
        for (int64_t row = from; row < span->first + span->count; row++) {
            outputs[i][row] = (float)values[row - span->first];
        }
    }
}

void sweep_keep(Panel *panel) {
    float *kept[KEPT_COUNT] = {0};
    for (Ingredient i = 0; i < KEPT_COUNT; i++) {
        panel_free_column(panel, g_steal_pointer(&panel->kept[i]));
        if (panel->fit->recipe.ingredients[i].column) {
            kept[i] = panel_new_column(panel, sizeof(float));
        }
    }
    Sweep sweep = sweep_of(panel, NULL);
    sweep.history = MOST_SEASON_BARS;
    sweep_visit(&sweep, copy_kept, kept);
    memcpy(panel->kept, kept, sizeof kept);
}

typedef struct Gathering {
    Market *market;
    bool bounded;
    pthread_mutex_t lock; /* and not GLib's, which the thread sanitizer cannot see */
} Gathering;

static void gather(void *gathering, Span *span, int64_t from) {
    Gathering *g = gathering;
    const double *sources[MAX_MARKET_TERMS];
    int width = g->market->width;
    if (span->symbol->number < 0) {
        return;
    }
    for (int k = 0; k < width; k++) {
        sources[k] = span_term(span, &g->market->terms[k]);
    }
    pthread_mutex_lock(&g->lock);
    for (int64_t i = from - span->first; i < span->count; i++) {
        double values[MAX_MARKET_TERMS];
        bool counts = !(span->bars[i].marks & MARK_COARSE) &&
                      (!g->bounded || span->bars[i].age >= LEAST_MARKET_AGE);
        for (int k = 0; k < width; k++) {
            values[k] = g->bounded ? term_bounded(sources[k][i]) : sources[k][i];
            counts &= !isnan(values[k]);
        }
        if (counts) {
            market_add(g->market, span->panel, span->symbol, span->first + i, values);
        }
    }
    pthread_mutex_unlock(&g->lock);
}

void sweep_market(Market *market, const Panel *panel, const Term *terms, int count, bool bounded) {
    *market = (Market){0};
    for (const Term *term = terms; term < terms + count; term++) {
        if (term->of_market) {
            market_want(market, term);
        }
        if (term->times_link) {
            market_want(market, &(Term){.column = &column_shock, .input = -1});
        }
    }
    if (market->width == 0) {
        return;
    }
    Gathering gathering = {.market = market, .bounded = bounded, .lock = PTHREAD_MUTEX_INITIALIZER};
    Sweep sweep = sweep_of(panel, NULL);
    market_start(market, panel);
    sweep_visit(&sweep, gather, &gathering);
    market_settle(market, panel);
}
