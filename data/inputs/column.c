/* A column of the table, carried over missing cells and then transformed. */
#include "base/macros.h"
#include "base/memory.h"
#include "data/averages.h"
#include "data/inputs/transform.h"
#include "data/panel.h"
#include "data/read/table.h"

static bool want(Bars *bars, const Feature *feature, const SourceTable *table, Error *error) {
    bars_want(bars, feature->name, feature->role == ROLE_KNOWN);
    return table_require(table, feature->name, role_names[feature->role], error);
}

static void read_symbol(double *cells, Panel *p, PanelSymbol *s, const Bars *bars,
                        const Feature *feature) {
    int column = bars_find(bars, feature->name, feature->role == ROLE_KNOWN);
    bool any_value = false;
    for (int64_t row = s->first; row < panel_input_end(s, feature->role); row++) {
        cells[row] = bars_cell(bars, s->series, row - s->first, column);
        if (feature->type == INPUT_REAL && cell_text(cells[row]) >= 0) {
            cells[row] = NAN;
            s->notes.unreadable++;
        }
        any_value |= !cell_is_empty(cells[row]);
        p->bars[row].unfilled |= row > panel_last_row(s) && any_value && cell_is_empty(cells[row]);
    }
}

/* An input has stopped if it has been empty for much longer than between its recent values. */
static void mark_starved(Bar *bars, const double *cells, int64_t count) {
    enum { LEAST_BARS = 5, RECENT_BARS = 128 };
    int64_t last = -1;
    int64_t spacing = 1;
    for (int64_t i = 0; i < count; i++) {
        if (!cell_is_empty(cells[i])) {
            spacing = last < 0 ? 1 : MIN(i - last, RECENT_BARS);
            last = i;
        }
        bars[i].starved |= last >= 0 && i - last > MAX(LEAST_BARS, 2 * spacing);
    }
}

/* A symbol that was trained with an input, and has none of it in all that was read. */
static bool has_lost(const Panel *p, const PanelSymbol *s, const Feature *feature,
                     const double *cells) {
    bool lost =
        s->number >= 0 && panel_fit(p, s)->scalers[feature - p->fit->features].deviation > 0;
    for (int64_t row = s->first; lost && row <= panel_last_row(s); row++) {
        lost = cell_is_empty(cells[row]);
    }
    return lost;
}

static bool compute(double *cells, Panel *p, const Bars *bars, const Feature *feature,
                    Error *error) {
    double *scratch = NULL;
    if (!MEMORY_NEW(scratch, 2 * p->longest, error)) {
        return false;
    }
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = panel_input_end(s, feature->role);
        read_symbol(cells, p, s, bars, feature);
        if (feature->role == ROLE_OBSERVED) {
            mark_starved(p->bars + s->first, cells + s->first, s->count);
            p->bars[panel_last_row(s)].starved |= has_lost(p, s, feature, cells);
        }
        for (int64_t row = s->first, count = 0; row < end; row += count) {
            count = panel_stretch_end(p, row, end) - row;
            s->notes.carried += averages_carry(cells + row, count, CARRY_BARS);
            transform_apply(cells + row, count, feature->transform, scratch);
        }
    }
    free(scratch);
    return true;
}

const InputFamily input_column = {
    .name = "column",
    .by_symbol = true,
    .history = TRANSFORM_HISTORY,
    .want = want,
    .compute = compute,
};
