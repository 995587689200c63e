/* The target's level and its changes, with the season taken out, and its distances from its means.
 */
#include "data/columns/columns.h"
#include "data/columns/span.h"

static void fill_level(double *out, Span *span, const Term *term) {
    (void)term;
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = span->bars[i].level;
    }
}

const Column column_level = {.name = "level", .fill = fill_level};

/* Less an additive season, and carried over bars that are missing or held back. */
static void fill_adjusted_level(double *out, Span *span, const Term *term) {
    (void)term;
    bool is_additive = !span->panel->fit->recipe.season_scales;
    for (int64_t i = 0; i < span->count; i++) {
        const Bar *bar = &span->bars[i];
        double season = is_additive ? bar->season : 0;
        out[i] = bar->marks & MARK_HELD_BACK ? NAN : bar->level - season;
    }
    averages_carry(out, span->count, CARRY_BARS);
}

const Column column_adjusted_level = {.name = "adjusted_level",
                                      .history = CARRY_BARS,
                                      .fill = fill_adjusted_level,
                                      .reach = reach_of_carry};

/* The screened change of level, free of the season. */
static void fill_change(double *out, Span *span, const Term *term) {
    (void)term;
    bool season_scales = span->panel->fit->recipe.season_scales;
    double season_before = 0;
    double factor = 1;
    for (int64_t i = 0; i < span->count; i++) {
        const Bar *bar = &span->bars[i];
        if (season_scales && (i == 0 || bar->season != bar[-1].season)) {
            factor = exp(-(double)bar->season);
        }
        out[i] = season_scales ? bar->change * factor : bar->change - (bar->season - season_before);
        if (!isnan(bar->level) && !(bar->marks & MARK_HELD_BACK)) {
            season_before = bar->season;
        }
    }
}

const Column column_change = {
    .name = "change", .history = CARRY_BARS, .fill = fill_change, .reach = reach_of_carry};

/* From the plain mean of the last `argument` bars. */
static void fill_distance(double *out, Span *span, const Term *term) {
    const double *level = span_column(span, &column_adjusted_level, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = level[i] - averages_mean(level, i, (int)term->argument);
    }
}

static int reach_of_distance(const Span *span, const Term *term) {
    (void)span;
    return (int)term->argument;
}

const Column column_distance = {
    .name = "distance", .history = FAST_HISTORY, .fill = fill_distance, .reach = reach_of_distance};

static void fill_slow_distance(double *out, Span *span, const Term *term) {
    (void)term;
    const double *level = span_column(span, &column_adjusted_level, 0);
    memcpy(out, level, sizeof *out * (size_t)span->count);
    averages_decay(out, span->count, SLOW_DECAY, span->scratch);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = level[i] - out[i];
    }
}

const Column column_slow_distance = {.name = "slow_distance",
                                     .history = SLOW_HISTORY,
                                     .fill = fill_slow_distance,
                                     .reach = reach_of_slow_decay};

/* A slow mean that lies further from the next faster one than the training dates ever saw is of a
 * level that the series has left, and gives way to that one. */
static void fill_level_mean(double *out, Span *span, const Term *term) {
    static const double half_lives[] = {4, 10, 30, 120};
    span_decay(out, span, span_column(span, &column_adjusted_level, 0), term->argument);
    for (int k = 1; k < COUNT_OF(half_lives) && span->symbol->number >= 0; k++) {
        if (term->argument != half_lives[k]) {
            continue;
        }
        const double *faster = span_column(span, &column_level_mean, half_lives[k - 1]);
        for (int64_t i = 0; i < span->count; i++) {
            if (fabs(out[i] - faster[i]) > 2 * span->fit->level.deviation) {
                out[i] = faster[i];
            }
        }
    }
}

const Column column_level_mean = {.name = "level_mean",
                                  .history = SLOW_HISTORY,
                                  .fill = fill_level_mean,
                                  .reach = reach_of_half_life};

/* asinh((level - its mean) / 3 units) */
static void fill_level_distance(double *out, Span *span, const Term *term) {
    const double *level = span_column(span, &column_adjusted_level, 0);
    const double *mean = span_column(span, &column_level_mean, term->argument);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = asinh((level[i] - mean[i]) / (3 * panel_step_unit(span->panel, span->first + i)));
    }
}

static bool has_step_unit(const Panel *panel, const Term *term) {
    (void)term;
    return recipe_has(&panel->fit->recipe, INGREDIENT_STEP_UNIT);
}

const Column column_level_distance = {
    .name = "level_distance",
    .history = SLOW_HISTORY,
    .fill = fill_level_distance,
    .terms = "level_distance(0.5) level_distance(1.5) level_distance(4) level_distance(10) "
             "level_distance(30) level_distance(120)",
    .suits = has_step_unit,
};
