/* One symbol's series as an input of every target, joined as of each bar. */
#include "base/macros.h"
#include <glib.h>

#include "data/averages.h"
#include "data/inputs/transform.h"
#include "data/panel.h"
#include "data/read/table.h"

static bool want(Bars *bars, const Feature *feature, const SourceTable *table, Error *error) {
    return table_require(table, feature->name, "observed", error) &&
           bars_want_shared(bars, feature->symbol, feature->name, error);
}

/* A bar is stamped with its start, so a longer one is not complete until the target's later bars.
 */
static void settle(Feature *f, const Bars *all, const Fit *fit) {
    const Bars *bars = bars_find_shared(all, f->symbol, f->name);
    const Series *s = bars->series;
    Time interval = 0;
    bool dates_only = false;
    Time *times = g_new(Time, s->count);
    bool is_positive = true;
    rhythm_interval(&interval, &dates_only, bars);
    for (int64_t i = 0; i < s->count; i++) {
        times[i] = bars_time(bars, s, i);
        is_positive &= !(bars_cell(bars, s, i, 0) <= 0);
    }
    f->delay = interval * 5 > fit->interval * 6 ? interval - fit->interval : 0;
    f->gap_limit = MAX(calendar_gap_limit(times, s->count), 2 * fit->interval);
    if (f->transform_is_open && is_positive) {
        f->transform = TRANSFORM_LOG;
    }
    g_free(times);
}

/* Counts the series' bars that a target's bar may use, and returns the age of the last. */
static Time catch_up(int64_t *known, const Bars *bars, const Feature *f, Time time) {
    const Series *s = bars->series;
    while (*known < s->count && bars_time(bars, s, *known) <= time - f->delay) {
        (*known)++;
    }
    return *known > 0 ? time - f->delay - bars_time(bars, s, *known - 1) : 0;
}

static void compute(double *cells, const Panel *p, const Feature *f) {
    const Bars *bars = bars_find_shared(p->source, f->symbol, f->name);
    int64_t count = bars->series->count;
    double *values = g_new(double, 3 * count);
    for (int64_t i = 0; i < count; i++) {
        double cell = bars_cell(bars, bars->series, i, 0);
        values[i] = isnan(cell) ? NAN : cell; /* a text is no value */
    }
    averages_carry(values, count, CARRY_BARS);
    transform_apply(values, count, f->transform, values + count);
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t known = 0;
        for (int64_t row = s->first; row < s->first + s->count; row++) {
            Time age = catch_up(&known, bars, f, p->times[row]);
            cells[row] = known > f->lag && age <= f->gap_limit ? values[known - 1 - f->lag] : NAN;
        }
    }
    g_free(values);
}

static void inspect(Panel *p, const Feature *f) {
    const Bars *bars = bars_find_shared(p->source, f->symbol, f->name);
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t known = 0;
        for (int64_t row = s->first; row < s->first + s->count; row++) {
            if (catch_up(&known, bars, f, p->times[row]) >
                MAX(f->gap_limit / 3, p->fit->interval)) {
                p->bars[row].marks |= MARK_STARVED;
            }
        }
    }
}

const InputFamily input_shared = {
    .name = "shared",
    .is_users = true,
    .type = INPUT_REAL,
    .fixed_type = true,
    .observed_only = true,
    .want = want,
    .settle = settle,
    .compute = compute,
    .inspect = inspect,
};
