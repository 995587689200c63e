#include "data/columns/sweep.h"

#include "data/columns/columns.h"
#include "data/parts.h"

enum { RUN_BARS = 8192 };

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
    span.market = v->sweep->market;
    for (const PanelSymbol *s = part->symbols; s < part->symbols + part->symbol_count; s++) {
        int64_t end = panel_row_at(part, s, v->sweep->until);
        int64_t from = panel_row_at(part, s, v->sweep->from);
        if (v->sweep->starts_standing) {
            from = MAX(from - 1, s->first);
        }
        if (v->sweep->skips_history) {
            from = MAX(from, panel_first_seen(s));
        }
        while (from < end) {
            int64_t first = from - MIN(part->bars[from].age - 1, history);
            int64_t stop = panel_restart_after(part, from, MIN(end, from + RUN_BARS));
            span_move(&span, s, first, from, stop);
            v->visit(v->context, &span);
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

static void copy_cells(void *cells, Span *span) {
    const Cells *c = cells;
    const double *values = span_term(span, c->term);
    for (int64_t i = span->from; i < span->count; i++) {
        c->cells[span->first + i] = values[i];
    }
}

void sweep_cells(double *cells, Sweep sweep, const Term *term) {
    sweep.history = term->column->history + SLOW_HISTORY;
    sweep_visit(&sweep, copy_cells, &(Cells){.cells = cells, .term = term});
}

static void copy_kept(void *kept, Span *span) {
    float **outputs = kept;
    for (Ingredient k = 0; k < KEPT_COUNT; k++) {
        if (!outputs[k]) {
            continue;
        }
        const double *values = span_ingredient(span, k);
        for (int64_t i = span->from; i < span->count; i++) {
            outputs[k][span->first + i] = (float)values[i];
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
