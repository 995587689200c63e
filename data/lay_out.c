#include "data/lay_out.h"

#include <inttypes.h>
#include <malloc.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/system.h"
#include "data/parts.h"
#include "data/whole_bar.h"

enum { TRIM_ROWS = 1 << 18 }; /* freed before their memory is given back to the system */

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

static bool is_read_later(const Panel *p) {
    bool reads = false;
    for (const Feature *f = p->fit->features; f < p->fit->features + p->fit->feature_count; f++) {
        reads |= f->family->want && !f->family->group && !*f->symbol;
    }
    return reads;
}

static bool fill_part(Panel *p, void *bars, Error *error) {
    (void)error;
    bool frees = !is_read_later(p);
    int64_t freed = 0;
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        fill_symbol(p, s, bars);
        if (p->candles) {
            candles_fill(p->candles + s->first, bars, s->series);
        }
        if (frees) {
            free(s->series->rows);
            s->series->rows = NULL;
            freed += s->count;
        }
        if (freed > TRIM_ROWS) {
            malloc_trim(0);
            freed = 0;
        }
    }
    return true;
}

/* Pages are taken only as they are filled, so the system would refuse nothing, and kill later. */
static bool check_memory(const Panel *p, Error *error) {
    int64_t floats =
        p->fit->feature_count + (p->kind->relative ? 1 : 2) * (int64_t)p->job->horizon + 4;
    size_t figures = sizeof(Time) + sizeof(Bar) + (p->kind->prices ? 0 : sizeof(Distances));
    double each = (double)figures + (double)floats * sizeof(float);
    double needed = each * (double)p->rows + (is_read_later(p) ? (double)system_memory_used() : 0);
    double limit = (double)system_memory_limit();
    return needed <= limit ||
           error_input(error,
                       "%" PRId64 " bars need about %.0f MB, and this process may use %.0f MB; "
                       "keep fewer with data.history or data.symbols, or lower horizon",
                       p->rows, needed / 1e6, limit / 1e6);
}

bool lay_out_panel(Panel *p, Bars *bars, Error *error) {
    const Job *job = p->job;
    const Fit *fit = p->fit;
    if (!calendar_open(&p->calendar, job, fit->interval, fit->dates_only, error) ||
        !MEMORY_NEW(p->symbols, bars->symbols.count + 1, error)) {
        return false;
    }
    for (Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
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
    if (!check_memory(p, error)) {
        return false;
    }
    if (!MEMORY_NEW(p->times, p->rows, error) || !MEMORY_NEW(p->bars, p->rows, error) ||
        !MEMORY_NEW(p->distances, p->rows, error) || !MEMORY_NEW(p->own_inputs, p->rows, error) ||
        !MEMORY_NEW(p->values, p->rows * fit->feature_count, error)) {
        return false;
    }
    if (p->kind->outcome && !MEMORY_NEW(p->squares, p->rows, error)) {
        return false;
    }
    if (fit_has_whole_bar(fit) && !MEMORY_NEW(p->candles, p->rows, error)) {
        return false;
    }
    if (!parts_run(p, fill_part, bars, error)) {
        return false;
    }
    Times grid = {0};
    bool ok = unite(&grid, p, p->symbols, p->symbol_count, error);
    p->grid = grid.items;
    p->grid_count = grid.count;
    return ok;
}
