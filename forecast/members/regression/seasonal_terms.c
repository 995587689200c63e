/* Terms that differ by step: what the baseline expects of it, and what the same time of earlier
 * days and weeks held. Levels are in the regression's step unit. */
#include "data/columns/columns.h"
#include "forecast/members/regression/outlook.h"

static double step_unit(const Outlook *o) {
    return panel_step_unit(o->origin.panel, o->origin.row);
}

static bool is_unwarped(const Panel *panel, const Term *term) {
    (void)term;
    return !recipe_has(&panel->fit->recipe, INGREDIENT_WIDTH);
}

/* How far the baseline's center lies from the recipe's guess. */
static void fill_baseline_center(double *out, const Outlook *o, const Term *term) {
    (void)term;
    double guess = o->span ? span_ingredient(o->span, INGREDIENT_GUESS)[o->at] : NAN;
    for (int h = 0; h < o->horizon; h++) {
        out[h] = (o->origin.baseline[h].center - guess) / step_unit(o);
    }
}

static bool has_plain_guess(const Panel *panel, const Term *term) {
    return is_unwarped(panel, term) && recipe_has(&panel->fit->recipe, INGREDIENT_GUESS);
}

const Column column_baseline_center = {
    .name = "baseline_center",
    .history = SLOW_HISTORY,
    .fill_steps = fill_baseline_center,
    .terms = "baseline_center",
    .suits = has_plain_guess,
};

static void fill_baseline_scale(double *out, const Outlook *o, const Term *term) {
    (void)term;
    for (int h = 0; h < o->horizon; h++) {
        out[h] = log(outlook_scale(&o->origin, h));
    }
}

/* Where a season scales, the baseline's scale at a step says only what its time of day is. */
static bool has_additive_season(const Panel *panel, const Term *term) {
    (void)term;
    return !panel->fit->recipe.season_scales;
}

const Column column_baseline_scale = {
    .name = "baseline_scale",
    .history = SLOW_HISTORY,
    .fill_steps = fill_baseline_scale,
    .terms = "baseline_scale",
    .suits = has_additive_season,
};

/* The place in the span of the origin's time, in the latest season that holds step `h`; or -1. */
static int64_t season_before(const Outlook *o, int h, int season) {
    int64_t back = season > 1 ? (int64_t)CEIL_DIV(h + 1, season) * season : INT32_MAX;
    return back <= MIN(o->at, SEASON_REACH) ? o->at - back : -1;
}

/* The span, with its values wanted from the season that holds the last step. */
static Span seasons_span(const Outlook *o, int season) {
    int64_t back = season > 1 ? (int64_t)CEIL_DIV(o->horizon, season) * season : 0;
    return span_deepened(o->span, season > SEASON_REACH ? 0 : MIN(back, SEASON_REACH));
}

/* What a series gained then, from the origin's place in the season to the step's. */
static void fill_change(double *out, const Outlook *o, const double *x, int season) {
    for (int h = 0; h < o->horizon; h++) {
        int64_t then = season_before(o, h, season);
        out[h] = then < 0 ? NAN : (x[then + h + 1] - x[then]) / step_unit(o);
    }
}

/* Over the mean of `argument` seasons. */
static void fill_season_change(double *out, const Outlook *o, const Term *term) {
    Span span = seasons_span(o, outlook_rhythm(o).season);
    const double *x = term->argument > 1 ? span_column(&span, &column_season_mean, term->argument)
                                         : span_ingredient(&span, INGREDIENT_SEASONAL);
    fill_change(out, o, x, outlook_rhythm(o).season);
}

const Column column_season_change = {
    .name = "season_change",
    .history = SLOW_HISTORY + SEASON_REACH,
    .fill_steps = fill_season_change,
    .terms = "season_change(1) season_change(3) season_change(20)",
    .suits = is_unwarped,
};

static void fill_long_season_change(double *out, const Outlook *o, const Term *term) {
    Span span = seasons_span(o, outlook_rhythm(o).long_season);
    fill_change(out, o, span_column(&span, &column_long_season_mean, term->argument),
                outlook_rhythm(o).long_season);
}

const Column column_long_season_change = {
    .name = "long_season_change",
    .history = SLOW_HISTORY + SEASON_REACH,
    .fill_steps = fill_long_season_change,
    .terms = "long_season_change(4)",
    .suits = is_unwarped,
};

/* A seasonal mean at the step's time, less `now`. */
static void fill_level(double *out, const Outlook *o, const double *mean, double now, double unit) {
    for (int h = 0; h < o->horizon; h++) {
        int64_t then = season_before(o, h, outlook_rhythm(o).season);
        out[h] = then < 0 ? NAN : (mean[then + h + 1] - now) / unit;
    }
}

static void fill_season_level(double *out, const Outlook *o, const Term *term) {
    Span span = seasons_span(o, outlook_rhythm(o).season);
    fill_level(out, o, span_column(&span, &column_season_mean, term->argument),
               span_ingredient(o->span, INGREDIENT_SEASONAL)[o->at], step_unit(o));
}

const Column column_season_level = {
    .name = "season_level",
    .history = SLOW_HISTORY + SEASON_REACH,
    .fill_steps = fill_season_level,
    .terms = "season_level(3)",
    .suits = is_unwarped,
};

static void fill_season_volatility(double *out, const Outlook *o, const Term *term) {
    Span span = seasons_span(o, outlook_rhythm(o).season);
    fill_level(out, o, span_column(&span, &column_season_mean_volatility, term->argument),
               span_column(o->span, &column_base_volatility, 0)[o->at], 1);
}

const Column column_season_volatility = {
    .name = "season_volatility",
    .history = SLOW_HISTORY + SEASON_REACH,
    .fill_steps = fill_season_volatility,
    .terms = "season_volatility(20)",
};
