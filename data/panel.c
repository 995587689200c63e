#include "data/panel.h"

#include <glib.h>

#include "base/scratch.h"
#include "base/sorted.h"
#include "base/system.h"

void *panel_new_column(const Panel *panel, size_t row_bytes) {
    size_t bytes = (size_t)panel->rows * row_bytes;
    if (panel->is_on_disk) {
        return scratch_new(bytes);
    }
    return panel->stride > 1 ? scratch_new_sparse(bytes) : g_malloc0(bytes);
}

void panel_free_column(const Panel *panel, void *column) {
    if (panel->is_on_disk || panel->stride > 1) {
        scratch_free(column);
    } else {
        g_free(column);
    }
}

void panel_forget_values(const Panel *panel, const PanelSymbol *symbol) {
    system_release(panel->values + symbol->first, sizeof(double) * (size_t)symbol->count);
}

void panel_free(Panel *panel) {
    calendar_close(&panel->calendar);
    for (int i = 0; i < KEPT_COUNT; i++) {
        panel_free_column(panel, panel->kept[i]);
    }
    for (int i = 0; i < MAX_MEMBERS; i++) {
        panel_free_column(panel, panel->members[i]);
    }
    for (int i = 0; i < panel->symbol_count; i++) {
        g_clear_pointer(&panel->symbols[i].all_times, g_rc_box_release);
    }
    g_free(panel->symbols);
    g_free(panel->grid);
    panel_free_column(panel, panel->times);
    panel_free_column(panel, panel->values);
    panel_free_column(panel, panel->bars);
    panel_free_column(panel, panel->candles);
    panel_free_column(panel, panel->squares);
    panel_free_column(panel, panel->inputs);
    *panel = (Panel){0};
}

const PanelSymbol *panel_symbol_of(const Panel *panel, int64_t row) {
    int low = 0;
    int high = panel->symbol_count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        if (panel->symbols[middle].first <= row) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return &panel->symbols[low];
}

int64_t panel_row_at(const Panel *panel, const PanelSymbol *symbol, Time time) {
    return symbol->first + times_before(panel->times + symbol->first, symbol->count, time);
}

int64_t panel_restart_after(const Panel *panel, int64_t row, int64_t end) {
    do {
        row++;
    } while (row < end && panel->bars[row].age > 1);
    return row;
}

bool panel_has_baseline(const Panel *panel, int64_t row) {
    const Bar *bar = &panel->bars[row];
    return bar->age >= WARM_UP_BARS && !isnan(bar->level) && !isnan(panel_unit(panel, row));
}

bool panel_has_window(const Panel *panel, int64_t row) {
    return panel_has_baseline(panel, row) && panel->bars[row].age >= panel->job->lookback;
}

static bool reaches(const Panel *panel, int64_t row, int step, int64_t end) {
    return row + step < end && panel->bars[row + step].age == panel->bars[row].age + step;
}

double panel_outcome(const Panel *panel, int64_t row, int step, int64_t end) {
    if (!reaches(panel, row, step, end)) {
        return NAN;
    }
    const Bar *bar = &panel->bars[row + step];
    bool is_bad_tick =
        bar->marks & MARK_HELD_BACK && row + step + 1 < end && bar[1].marks & MARK_REVERTS;
    if (isnan(bar->level) || is_bad_tick || bar->marks & MARK_REJECTED) {
        return NAN;
    }
    return panel->kind->outcome ? panel->kind->outcome(panel, row, step) : bar->level;
}

double panel_return(const Panel *panel, int64_t row, int step, int64_t end) {
    const double *values = panel->values + row;
    if (reaches(panel, row, step, end) && values[0] > 0 && values[step] <= 0) {
        return values[step] / values[0] - 1;
    }
    return expm1(panel_outcome(panel, row, step, end) - panel->bars[row].level);
}

Scaler panel_level_scaler(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    const SymbolFit *fit = panel_fit(panel, symbol);
    const Bar *bar = &panel->bars[row];
    if (symbol->number >= 0) {
        return fit->level;
    }
    return (Scaler){.mean = bar->level - bar->season - panel_kept(panel, INGREDIENT_HALF_YEAR, row),
                    .deviation = panel_unit(panel, row) * fit->level.deviation / fit->change};
}

double panel_shown(const Panel *panel, int64_t row) {
    return panel->kind->trailing ? panel->kind->trailing(panel, row, panel->job->horizon)
                                 : panel->values[row];
}

double panel_latest(const Panel *panel, int64_t row) {
    return panel->kind->trailing ? panel->kind->encode(panel_shown(panel, row), 1)
                                 : panel->bars[row].level;
}
