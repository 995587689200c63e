#include "data/future.h"

#include "data/inputs/inputs.h"

static void estimate(Time *times, int steps, const Panel *p, const PanelSymbol *s, int64_t row) {
    calendar_next(times, steps, &p->calendar, p->times + s->first, row - s->first + 1);
}

Time future_next_time(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    Time next = 0;
    estimate(&next, 1, panel, symbol, row);
    return next;
}

bool future_fill(const Future *future, const Panel *p, const PanelSymbol *symbol, int64_t row) {
    const Fit *fit = p->fit;
    int known = fit_count_role(fit, ROLE_KNOWN);
    int first = fit->feature_count - known;
    bool needs_rows = false;
    for (int i = first; i < fit->feature_count; i++) {
        needs_rows |= fit->features[i].family->compute != NULL;
    }
    bool from_rows =
        needs_rows && row + fit->horizon < symbol->first + symbol->count + symbol->ahead;
    if (from_rows) {
        memcpy(future->times, p->times + row + 1, sizeof(Time) * (size_t)fit->horizon);
    } else {
        estimate(future->times, fit->horizon, p, symbol, row);
    }
    uint8_t slots[MAX_HORIZON];
    bool filled = from_rows;
    for (int h = 0; h < fit->horizon; h++) {
        filled = filled && !p->bars[row + h + 1].unfilled;
        Time time = future->times[h];
        slots[h] =
            (uint8_t)calendar_slot(&p->calendar, time, h ? future->times[h - 1] : p->times[row]);
        for (int i = 0; i < known; i++) {
            future->known[h * known + i] =
                from_rows    ? p->values[(row + h + 1) * fit->feature_count + first + i]
                : needs_rows ? 0
                             : inputs_at(p, symbol, first + i, time);
        }
    }
    frames_of_baseline(future->frames, p, symbol, row, slots);
    return filled || !needs_rows;
}
