/* A column of the table, carried over missing cells and then transformed. */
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

static bool compute(double *cells, Panel *p, const Bars *bars, const Feature *feature,
                    Error *error) {
    double *scratch = NULL;
    if (!MEMORY_NEW(scratch, 2 * p->longest, error)) {
        return false;
    }
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = panel_input_end(s, feature->role);
        read_symbol(cells, p, s, bars, feature);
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
