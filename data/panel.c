#include "data/panel.h"

#include <inttypes.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"

#define PARKINSON 0.6005612043932249 /* 1 / sqrt(4 ln 2) */

/* Joins a price's adjusted and raw closes into one series. A bar without an adjusted close moves as
 * its raw close did, and no bar depends on a later one. */
typedef struct Splice {
    double per_raw, per_adjusted; /* what each is multiplied by; 0 until one has been seen */
} Splice;

static double splice(Splice *s, double raw, double adjusted) {
    if (isnan(adjusted)) {
        s->per_raw = s->per_raw > 0 ? s->per_raw : 1;
        return raw * s->per_raw;
    }
    if (adjusted <= 0) {
        return adjusted;
    }
    if (s->per_adjusted == 0) {
        s->per_adjusted = s->per_raw > 0 ? raw * s->per_raw / adjusted : 1;
    }
    s->per_raw = adjusted * s->per_adjusted / raw;
    return adjusted * s->per_adjusted;
}

/* Returns the number that the level is made from. */
static double read_target(Bar *bar, Splice *prices, const Job *job, const Bars *bars,
                          const Series *s, int64_t i) {
    double first = bars_cell(bars, s, i, 0);
    bar->value = first;
    if (!job->target.column) {
        double low = bars_cell(bars, s, i, 1);
        bar->value = first <= 0 || low <= 0 ? 0 : log(first / low) * PARKINSON;
    } else if (first > 0 && job->target.adjusted &&
               strcasecmp(job->target.adjusted, job->target.column) != 0) {
        return splice(prices, first, bars_cell(bars, s, i, 1));
    }
    return bar->value;
}

static void fill_symbol(Panel *p, PanelSymbol *symbol, const Bars *bars) {
    Splice prices = {0};
    for (int64_t i = 0; i < symbol->count + symbol->ahead; i++) {
        Bar *bar = &p->bars[symbol->first + i];
        double x = read_target(bar, &prices, p->job, bars, symbol->series, i);
        bar->level = p->kind->encode(x, 1);
        p->times[symbol->first + i] = bars_time(bars, symbol->series, i);
        if (i < symbol->count) {
            symbol->notes.missing += isnan(x) != 0;
            symbol->notes.no_logarithm += !isnan(x) && isnan(bar->level);
        }
    }
}

typedef struct Times {
    Time *items;
    int64_t count;
} Times;

/* The union of the times of `count` symbols, in new memory. */
static bool unite(Times *out, const Panel *p, const PanelSymbol *symbols, int count, Error *error) {
    Times a = {p->times + symbols->first, symbols->count};
    Times b = {0};
    Times halves[2] = {0};
    bool ok = true;
    if (count > 1) {
        ok = unite(&halves[0], p, symbols, count / 2, error) &&
             unite(&halves[1], p, symbols + count / 2, count - count / 2, error);
        a = halves[0];
        b = halves[1];
    }
    ok = ok && MEMORY_NEW(out->items, a.count + b.count, error);
    for (int64_t i = 0, j = 0; ok && (i < a.count || j < b.count);) {
        Time next = MIN(i < a.count ? a.items[i] : TIME_MAX, j < b.count ? b.items[j] : TIME_MAX);
        i += i < a.count && a.items[i] == next;
        j += j < b.count && b.items[j] == next;
        out->items[out->count++] = next;
    }
    free(halves[0].items);
    free(halves[1].items);
    return ok;
}

bool panel_create(Panel *p, const Job *job, const TargetKind *kind, const Fit *fit,
                  const Bars *bars, Error *error) {
    *p = (Panel){.job = job, .kind = kind, .fit = fit};
    if (!calendar_open(&p->calendar, job, fit->interval, fit->dates_only, error) ||
        !MEMORY_NEW(p->symbols, bars->symbols.count + 1, error)) {
        return false;
    }
    for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        if (s->count > 0) {
            p->symbols[p->symbol_count++] = (PanelSymbol){.name = s->symbol,
                                                          .series = s,
                                                          .first = p->rows,
                                                          .count = s->count,
                                                          .ahead = s->ahead,
                                                          .number = -1};
            p->rows += s->count + s->ahead;
            p->longest = MAX(p->longest, s->count + s->ahead);
        }
    }
    p->rows += job->horizon;
    if (p->rows > INT32_MAX) {
        return error_input(error,
                           "there are %" PRId64 " bars and the limit is %d; keep fewer with "
                           "data.history",
                           p->rows, INT32_MAX);
    }
    if (!MEMORY_NEW(p->times, p->rows, error) || !MEMORY_NEW(p->bars, p->rows, error) ||
        !MEMORY_NEW(p->values, p->rows * fit->feature_count, error)) {
        return false;
    }
    if (kind->outcome && !MEMORY_NEW(p->squares, p->rows, error)) {
        return false;
    }
    for (int i = 0; i < p->symbol_count; i++) {
        fill_symbol(p, &p->symbols[i], bars);
    }
    Times grid = {0};
    bool ok = unite(&grid, p, p->symbols, p->symbol_count, error);
    p->grid = grid.items;
    p->grid_count = grid.count;
    return ok;
}

void panel_free(Panel *panel) {
    calendar_close(&panel->calendar);
    free(panel->symbols);
    free(panel->times);
    free(panel->bars);
    free(panel->values);
    free(panel->anchors);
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
    return (Scaler){bar->level - fit->profile[bar->slot] - bar->slow,
                    bar->unit * fit->level.deviation / fit->change};
}
