/* A column of the table, carried over missing cells and then transformed. */
#include <glib.h>

#include "data/averages.h"
#include "data/inputs/families.h"
#include "data/inputs/transform.h"
#include "data/panel.h"
#include "data/read/table.h"

static bool want(Bars *bars, const Feature *feature, const SourceTable *table, Error *error) {
    bars_want(bars, feature->name, feature->role == ROLE_KNOWN);
    return table_require(table, feature->name, role_names[feature->role], error);
}

static Contents contents(const Bars *bars, const Feature *feature) {
    const BarColumn *c =
        &bars->columns[bars_find(bars, feature->name, feature->role == ROLE_KNOWN)];
    return (Contents){
        .texts = &c->texts, .number_count = c->number_count, .text_count = c->text_count};
}

/* Returns how many were text where a number was wanted. */
static int64_t read_cells(double *cells, const Panel *p, const PanelSymbol *s,
                          const Feature *feature) {
    int column = bars_find(p->source, feature->name, feature->role == ROLE_KNOWN);
    int64_t unreadable = 0;
    for (int64_t i = 0; i < panel_input_end(s, feature->role) - s->first; i++) {
        cells[i] = bars_cell(p->source, s->series, i, column);
        if (feature->type == INPUT_REAL && cell_text(cells[i]) >= 0) {
            cells[i] = NAN;
            unreadable++;
        }
    }
    return unreadable;
}

static void compute(double *cells, const Panel *p, const Feature *feature) {
    double *scratch = g_new(double, 2 * p->longest);
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = panel_input_end(s, feature->role);
        read_cells(cells + s->first, p, s, feature);
        for (int64_t row = s->first, count = 0; row < end; row += count) {
            count = panel_restart_after(p, row, end) - row;
            averages_carry(cells + row, count, CARRY_BARS);
            transform_apply(cells + row, count, feature->transform, scratch);
        }
    }
    g_free(scratch);
}

/* An input has stopped if it has been empty for much longer than between its recent values; or if
 * the symbol was trained with it, and has none of it in all that was read. */
static void mark_starved(Bar *bars, const double *cells, int64_t count, bool was_trained_with) {
    enum { LEAST_BARS = 5, RECENT_BARS = 128 };
    int64_t last = -1;
    int64_t spacing = 1;
    for (int64_t i = 0; i < count; i++) {
        if (!cell_is_empty(cells[i])) {
            spacing = last < 0 ? 1 : MIN(i - last, RECENT_BARS);
            last = i;
        }
        if (last >= 0 && i - last > MAX(LEAST_BARS, 2 * spacing)) {
            bars[i].marks |= MARK_STARVED;
        }
    }
    if (last < 0 && was_trained_with) {
        bars[count - 1].marks |= MARK_STARVED;
    }
}

static void mark_unfilled(Bar *bars, const double *cells, const PanelSymbol *s) {
    bool has_begun = false;
    for (int64_t i = 0; i < s->count + s->ahead; i++) {
        has_begun |= !cell_is_empty(cells[i]);
        if (i >= s->count && has_begun && cell_is_empty(cells[i])) {
            bars[i].marks |= MARK_UNFILLED;
        }
    }
}

static void inspect(Panel *p, const Feature *feature) {
    double *cells = g_new0(double, p->longest);
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        s->notes.unreadable += read_cells(cells, p, s, feature);
        if (feature->role == ROLE_OBSERVED) {
            Scaler scaler = panel_fit(p, s)->scalers[feature - p->fit->features];
            mark_starved(p->bars + s->first, cells, s->count,
                         s->number >= 0 && scaler.deviation > 0);
        } else if (feature->role == ROLE_KNOWN) {
            mark_unfilled(p->bars + s->first, cells, s);
        }
        s->notes.carried +=
            averages_carry(cells, panel_input_end(s, feature->role) - s->first, CARRY_BARS);
    }
    g_free(cells);
}

const InputFamily input_column = {
    .name = "column",
    .is_users = true,
    .by_symbol = true,
    .needs_rows = true,
    .want = want,
    .contents = contents,
    .compute = compute,
    .inspect = inspect,
};
