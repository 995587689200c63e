#include "data/lay_out.h"

#include <glib.h>
#include <inttypes.h>
#include <malloc.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/scratch.h"
#include "base/system.h"
#include "data/origins.h"
#include "data/parts.h"

#define MEMORY_SHARE 0.7 /* that a panel may take; the rest is for what is made of it */

enum { QUIET_BARS = 128 };
enum { TRIM_ROWS = 1 << 18 }; /* freed before their memory is given back to the system */

/* Joins a price's adjusted and raw closes into one series. A bar without an adjusted close moves as
 * its raw close did, and no bar depends on a later one. */
typedef struct Splice {
    double per_raw, per_adjusted; /* what each is multiplied by; 0 until one has been seen */
} Splice;

static double splice(Splice *s, double raw, double adjusted) {
    if (isnan(adjusted)) {
        if (!(s->per_raw > 0)) {
            s->per_raw = 1;
        }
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
static double read_target(double *value, Splice *prices, const Job *job, const Bars *bars,
                          const Series *s, int64_t i) {
    double first = bars_cell(bars, s, i, 0);
    *value = first;
    if (!job->target.column) {
        double low = bars_cell(bars, s, i, 1);
        *value = first <= 0 || low <= 0 ? 0 : log(first / low) * PARKINSON;
    } else if (first > 0 && job->target.adjusted &&
               strcasecmp(job->target.adjusted, job->target.column) != 0) {
        return splice(prices, first, bars_cell(bars, s, i, 1));
    }
    return *value;
}

/* Half of the least of the recent values above zero; NaN if there is none. */
static double quiet_value(const double *values, int64_t at) {
    double least = NAN;
    for (int64_t i = MAX(at - QUIET_BARS, 0); i < at; i++) {
        if (values[i] > 0) {
            least = fmin(least, values[i]);
        }
    }
    return least / 2;
}

static void fill_symbol(Panel *p, PanelSymbol *symbol, const Bars *bars) {
    Splice prices = {0};
    for (int64_t i = 0; i < symbol->count + symbol->ahead; i++) {
        Bar *bar = &p->bars[symbol->first + i];
        double x =
            read_target(&p->values[symbol->first + i], &prices, p->job, bars, symbol->series, i);
        bool is_quiet = x == 0 && p->kind->zero_is_quiet;
        bar->level = p->kind->encode(is_quiet ? quiet_value(p->values + symbol->first, i) : x, 1);
        p->times[symbol->first + i] = bars_time(bars, symbol->series, i);
        if (i < symbol->count) {
            symbol->notes.missing += isnan(x) != 0;
            symbol->notes.no_logarithm += !isnan(x) && isnan(bar->level);
            symbol->notes.negative += x < 0 && isnan(bar->level);
        }
    }
}

typedef struct Times {
    Time *items;
    int64_t count;
} Times;

/* The union of the times of `count` symbols, in new memory. */
static Times unite(const Panel *p, const PanelSymbol *symbols, int count) {
    if (count == 1) {
        size_t size = sizeof(Time) * (size_t)symbols->count;
        return (Times){.items = g_memdup2(p->times + symbols->first, size),
                       .count = symbols->count};
    }
    Times a = unite(p, symbols, count / 2);
    Times b = unite(p, symbols + count / 2, count - count / 2);
    Times both = {.items = g_new(Time, a.count + b.count)};
    for (int64_t i = 0, j = 0; i < a.count || j < b.count;) {
        Time next = MIN(i < a.count ? a.items[i] : TIME_MAX, j < b.count ? b.items[j] : TIME_MAX);
        i += i < a.count && a.items[i] == next;
        j += j < b.count && b.items[j] == next;
        both.items[both.count++] = next;
    }
    g_free(a.items);
    g_free(b.items);
    return both;
}

static bool is_read_later(const Panel *p) {
    for (const Feature *f = p->fit->features; f < p->fit->features + p->fit->feature_count; f++) {
        if (f->family->needs_rows) {
            return true;
        }
    }
    return p->source->keeps_rows;
}

static void fill_part(Panel *p, void *context) {
    (void)context;
    bool frees = !is_read_later(p);
    int64_t freed = 0;
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        fill_symbol(p, s, p->source);
        if (p->candles) {
            candles_fill(p->candles + s->first, p->source, s->series);
        }
        if (frees) {
            g_clear_pointer(&s->series->rows, g_free);
            freed += s->count;
        }
        if (freed > TRIM_ROWS) {
            malloc_trim(0);
            freed = 0;
        }
    }
}

/* The bytes of each row: of all symbols, and on top of that of those that are studied. */
static void count_bytes(double *of_all, double *of_studied, const Panel *p) {
    const Recipe *recipe = &p->fit->recipe;
    int parts = recipe_has(recipe, INGREDIENT_GUESS) ? 2 : 1;
    double inputs = (double)sizeof(float) * p->fit->feature_count;
    *of_all = sizeof(Time) + sizeof(Bar) + sizeof(double); /* the last is for work in hand */
    *of_studied = sizeof(double) + (double)sizeof(float) * (2 + parts * p->job->horizon);
    for (Ingredient i = 0; i < KEPT_COUNT; i++) {
        *of_all += recipe_has(recipe, i) ? sizeof(float) : 0;
    }
    if (fit_has_candles(p->fit)) {
        *of_all += sizeof(Candle);
    }
    if (is_read_later(p)) {
        *of_all += inputs;
    } else {
        *of_studied += inputs;
    }
}

/* Pages are taken only as they are filled, so the system would refuse nothing, and kill later. A
 * limit on the size of data, and a scratch file, count all that has been asked for. */
static bool choose_room(Panel *p, Error *error) {
    double of_all = 0;
    double of_studied = 0;
    count_bytes(&of_all, &of_studied, p);
    double asked = (of_all + of_studied) * (double)p->rows;
    double filled = (of_all + of_studied / MAX(p->stride, 1)) * (double)p->rows;
    double kept = is_read_later(p) ? (double)system_memory_used() : 0;
    p->is_on_disk = filled + kept > MEMORY_SHARE * (double)system_memory_limit() ||
                    asked + kept > MEMORY_SHARE * (double)system_data_limit();
    if (!p->is_on_disk) {
        return true;
    }
    log_info("%" PRId64 " bars need about %.0f MB, which go to scratch files", p->rows,
             filled / 1e6);
    return scratch_check(asked, error);
}

bool lay_out_panel(Panel *p, Bars *bars, Error *error) {
    const Job *job = p->job;
    const Fit *fit = p->fit;
    if (!calendar_open(&p->calendar, job, fit->interval, fit->dates_only, error)) {
        return false;
    }
    p->source = bars;
    p->symbols = g_new0(PanelSymbol, bars->symbols.count + 1);
    for (Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        if (s->count > 0) {
            p->symbols[p->symbol_count++] = (PanelSymbol){.name = s->symbol,
                                                          .series = s,
                                                          .first = p->rows,
                                                          .count = s->count,
                                                          .ahead = s->ahead,
                                                          .number = -1,
                                                          .calendar = p->calendar};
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
    if (!choose_room(p, error)) {
        return false;
    }
    p->times = panel_new_column(p, sizeof(Time));
    p->values = panel_new_column(p, sizeof(double));
    p->bars = panel_new_column(p, sizeof(Bar));
    if (fit_has_candles(fit)) {
        p->candles = panel_new_column(p, sizeof(Candle));
    }
    parts_run(p, fill_part, NULL);
    Times grid = unite(p, p->symbols, p->symbol_count);
    p->grid = grid.items;
    p->grid_count = grid.count;
    if (!is_read_later(p)) {
        malloc_trim(0);
    }
    return origins_mark(p, error);
}
