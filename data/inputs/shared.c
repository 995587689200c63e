/* One symbol's series as an input of every target, joined as of each bar. */
#include "base/macros.h"
#include "base/memory.h"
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
static bool settle(Feature *f, const Bars *all, const Fit *fit, Error *error) {
    const Bars *bars = bars_find_shared(all, f->symbol, f->name);
    const Series *s = bars->series;
    Time interval = 0;
    bool dates_only = false;
    Time *times = NULL;
    double *scratch = NULL;
    bool ok = rhythm_interval(&interval, &dates_only, bars, error) &&
              MEMORY_NEW(times, s->count, error) && MEMORY_NEW(scratch, s->count, error);
    bool positive = true;
    for (int64_t i = 0; ok && i < s->count; i++) {
        times[i] = bars_time(bars, s, i);
        positive &= !(bars_cell(bars, s, i, 0) <= 0);
    }
    if (ok) {
        f->delay = interval * 5 > fit->interval * 6 ? interval - fit->interval : 0;
        f->gap_limit = MAX(calendar_gap_limit(times, s->count, scratch), 2 * fit->interval);
        f->transform = f->transform_is_open && positive ? TRANSFORM_LOG : f->transform;
    }
    free(times);
    free(scratch);
    return ok;
}

static void join(double *cells, Panel *p, const PanelSymbol *target, const Bars *bars,
                 const double *values, const Feature *f) {
    const Series *s = bars->series;
    int64_t known = 0; /* of the series' bars */
    for (int64_t row = target->first; row < target->first + target->count; row++) {
        Time cut = p->times[row] - f->delay;
        while (known < s->count && bars_time(bars, s, known) <= cut) {
            known++;
        }
        Time age = known > 0 ? cut - bars_time(bars, s, known - 1) : 0;
        cells[row] = known > f->lag && age <= f->gap_limit ? values[known - 1 - f->lag] : NAN;
        p->bars[row].starved |= age > MAX(f->gap_limit / 3, p->fit->interval);
    }
}

static bool compute(double *cells, Panel *p, const Bars *all, const Feature *feature,
                    Error *error) {
    const Bars *bars = bars_find_shared(all, feature->symbol, feature->name);
    const Series *s = bars->series;
    double *values = NULL;
    if (!MEMORY_NEW(values, 3 * s->count, error)) {
        return false;
    }
    for (int64_t i = 0; i < s->count; i++) {
        double cell = bars_cell(bars, s, i, 0);
        values[i] = isnan(cell) ? NAN : cell; /* a text is no value */
    }
    averages_carry(values, s->count, CARRY_BARS);
    transform_apply(values, s->count, feature->transform, values + s->count);
    for (const PanelSymbol *t = p->symbols; t < p->symbols + p->symbol_count; t++) {
        join(cells, p, t, bars, values, feature);
    }
    free(values);
    return true;
}

const InputFamily input_shared = {
    .name = "shared",
    .type = INPUT_REAL,
    .fixed_type = true,
    .observed_only = true,
    .want = want,
    .settle = settle,
    .compute = compute,
};
