#include "data/panel.h"

#include <stdlib.h>

#include "base/sorted.h"

void panel_free(Panel *panel) {
    calendar_close(&panel->calendar);
    free(panel->symbols);
    free(panel->times);
    free(panel->bars);
    free(panel->distances);
    free(panel->own_inputs);
    free(panel->values);
    free(panel->factors);
    free(panel->shifts);
    free(panel->candles);
    free(panel->garch);
    free(panel->squares);
    free(panel->grid);
    *panel = (Panel){0};
}

const PanelSymbol *panel_symbol_of(const Panel *panel, int64_t row) {
    int low = 0;
    for (int high = panel->symbol_count; high - low > 1;) {
        int middle = low + (high - low) / 2;
        *(panel->symbols[middle].first <= row ? &low : &high) = middle;
    }
    return &panel->symbols[low];
}

int64_t panel_row_at(const Panel *panel, const PanelSymbol *symbol, Time time) {
    return symbol->first + times_before(panel->times + symbol->first, symbol->count, time);
}

bool panel_has_baseline(const Panel *panel, int64_t row) {
    const Bar *bar = &panel->bars[row];
    return bar->age >= WARM_UP_BARS && !isnan(bar->level) && !isnan(bar->unit);
}

bool panel_has_window(const Panel *panel, int64_t row) {
    return panel_has_baseline(panel, row) && panel->bars[row].age >= panel->job->lookback;
}

double panel_outcome(const Panel *panel, int64_t row, int step, int64_t end) {
    bool reached = row + step < end && panel->bars[row + step].age == panel->bars[row].age + step;
    if (!reached) {
        return NAN;
    }
    const Bar *bar = &panel->bars[row + step];
    if (isnan(bar->level) || (bar->held_back && row + step + 1 < end && bar[1].reverts)) {
        return NAN;
    }
    return panel->kind->outcome ? panel->kind->outcome(panel, row, step) : bar->level;
}

int64_t panel_stretch_end(const Panel *panel, int64_t row, int64_t end) {
    while (++row < end && panel->bars[row].age > 1) {
    }
    return row;
}

Scaler panel_level_scaler(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    const SymbolFit *fit = panel_fit(panel, symbol);
    const Bar *bar = &panel->bars[row];
    if (symbol->number >= 0) {
        return fit->level;
    }
    return (Scaler){bar->level - fit->profile[bar->slot] - panel->distances[row].slow,
                    bar->unit * fit->level.deviation / fit->change};
}
