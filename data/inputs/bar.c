/* The group `bar`: what open, high, low and volume add to the target. */
#include "data/columns/columns.h"
#include "data/inputs/families.h"
#include "data/panel.h"
#include "data/read/table.h"
#include "data/target/kinds.h"

static bool want(Bars *bars, const Feature *feature, const SourceTable *table, Error *error) {
    (void)feature;
    for (const char *const *name = candle_columns; *name; name++) {
        if (table_column(table, *name)) {
            bars_want(bars, *name, false);
        }
    }
    return table_require(table, "close", "observed", error);
}

/* `first` and `second` are the columns that it needs beside the close, or NULL. */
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
#define PART(part, source, is_news, first, second)                                                 \
    static Term term_of_##part(const Fit *fit) {                                                   \
        (void)fit;                                                                                 \
        return (Term){.column = &column_##source, .input = -1};                                    \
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
                                      .stage = STAGE_TARGET,                                       \
                                      .want = want,                                                \
                                      .offered = offers_##part,                                    \
                                      .term = term_of_##part}

static bool is_volume(const Job *job) {
    return job->target.column && strcasecmp(job->target.column, "volume") == 0;
}

PART(bar_return, close_shock, !target_kind_of(job)->prices, NULL, NULL);
PART(bar_range, range_excess, job->target.column != NULL, "high", "low");
PART(bar_gap, opening_gap, true, "open", "high");
PART(bar_close, close_place, true, "high", "low");
PART(bar_volume, volume_excess, !is_volume(job), "volume", NULL);
