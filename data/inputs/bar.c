/* The group `bar`: what open, high, low and volume add to the target. */
#include "base/macros.h"
#include "data/averages.h"
#include "data/inputs/transform.h"
#include "data/parts.h"
#include "data/read/table.h"
#include "data/target/kinds.h"
#include "data/target/ticks.h"
#include "data/whole_bar.h"

typedef void Part(double *cells, const WholeBar *bar, Bar *bars, int64_t count);

static bool want(Bars *bars, const Feature *feature, const SourceTable *table, Error *error) {
    (void)feature;
    for (const char *const *name = whole_bar_columns; *name; name++) {
        if (table_column(table, *name)) {
            bars_want(bars, *name, false);
        }
    }
    return table_require(table, "close", "observed", error);
}

typedef struct Filling {
    double *cells;
    Part *part;
} Filling;

static bool compute(Panel *p, void *filling, Error *error) {
    const Filling *f = filling;
    WholeBar whole = {0};
    bool ok = whole_bar_create(&whole, p->longest, error);
    for (const PanelSymbol *s = p->symbols; ok && s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = s->first, count = 0; row < s->first + s->count; row += count) {
            count = panel_stretch_end(p, row, s->first + s->count) - row;
            whole_bar_read(&whole, p->candles + row, count);
            f->part(f->cells + row, &whole, p->bars + row, count);
        }
    }
    whole_bar_free(&whole);
    return ok;
}

static void subtract_mean(double *x, int64_t count, double half_life, double *scratch) {
    memcpy(scratch, x, sizeof *x * (size_t)count);
    averages_decay(scratch, count, averages_half_life(half_life), scratch + count);
    for (int64_t i = 0; i < count; i++) {
        x[i] -= scratch[i];
    }
}

/* A jump of the price casts doubt on a forecast of its volatility too. */
static void bar_return(double *cells, const WholeBar *b, Bar *bars, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        cells[i] = b->move[i];
        bars[i].jump |= b->marks[i] == TICK_HELD_BACK;
    }
    transform_apply(cells, count, TRANSFORM_SHOCK, b->scratch);
}

static void bar_range(double *cells, const WholeBar *b, Bar *bars, int64_t count) {
    (void)bars;
    for (int64_t i = 0; i < count; i++) {
        cells[i] = log(b->spread[i]);
    }
    subtract_mean(cells, count, 10, b->scratch);
}

static void bar_gap(double *cells, const WholeBar *b, Bar *bars, int64_t count) {
    (void)bars;
    memcpy(b->scratch, b->spread, sizeof *cells * (size_t)count);
    averages_decay(b->scratch, count, FAST_DECAY, b->scratch + count);
    for (int64_t i = 0; i < count; i++) {
        cells[i] = asinh(2 * (b->move[i] - b->body[i]) / b->scratch[i]);
    }
}

static void bar_close(double *cells, const WholeBar *b, Bar *bars, int64_t count) {
    (void)bars;
    memcpy(cells, b->place, sizeof *cells * (size_t)count);
}

static void bar_volume(double *cells, const WholeBar *b, Bar *bars, int64_t count) {
    (void)bars;
    memcpy(cells, b->volume, sizeof *cells * (size_t)count);
    subtract_mean(cells, count, 10, b->scratch);
}

/* `names` are the columns that it needs beside the close. */
static bool has_columns(bool *has, const SourceTable *table, const char *first, const char *second,
                        Error *error) {
    const char *names[] = {"close", first, second};
    *has = true;
    for (int i = 0; *has && i < COUNT_OF(names) && names[i]; i++) {
        const char *found = NULL;
        if (!table_filled_column(&found, table, names[i], error)) {
            return false;
        }
        *has = found != NULL;
    }
    return true;
}

/* A part is left out where the target itself is that. */
#define PART(part, is_news, first, second)                                                         \
    static bool compute_##part(double *cells, Panel *panel, const Bars *bars, const Feature *f,    \
                               Error *error) {                                                     \
        (void)bars, (void)f;                                                                       \
        return parts_run(panel, compute, &(Filling){cells, part}, error);                          \
    }                                                                                              \
    static bool offers_##part(bool *offered, const Job *job, const SourceTable *table,             \
                              Error *error) {                                                      \
        (void)job;                                                                                 \
        *offered = false;                                                                          \
        return !(is_news) || has_columns(offered, table, first, second, error);                    \
    }                                                                                              \
    const InputFamily input_##part = {.name = #part,                                               \
                                      .group = "bar",                                              \
                                      .defaults = BIT(ROLE_OBSERVED),                              \
                                      .type = INPUT_REAL,                                          \
                                      .fixed_type = true,                                          \
                                      .observed_only = true,                                       \
                                      .history = SCREENED_HISTORY_BARS,                            \
                                      .want = want,                                                \
                                      .offered = offers_##part,                                    \
                                      .compute = compute_##part}

PART(bar_return, !target_kind_of(job)->prices, NULL, NULL);
PART(bar_range, job->target.column != NULL, "high", "low");
PART(bar_gap, true, "open", "high");
PART(bar_close, true, "high", "low");
PART(bar_volume, true, "volume", NULL);
