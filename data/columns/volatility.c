/* Volatility and shocks at several half-lives, in the manner of the HAR model (Corsi, 2009).
 * Volatilities are logarithms, and most are measured from `base_volatility`, their recent mean, so
 * that they are free of the symbol's unit and can be pooled. */
#include "data/columns/columns.h"
#include "data/columns/span.h"

#define SHOCK_LIMIT 8
#define BASE_HALF_LIFE 10
enum { LEAST_AGE = 6 };

/* The root of the EWMA of squared returns. */
static void fill_return_size(double *out, Span *span, const Term *term) {
    (void)term;
    const double *returns = span_ingredient(span, INGREDIENT_RETURNS);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = returns[i] * returns[i];
    }
    averages_decay(out, span->count, FAST_DECAY, span->scratch);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = sqrt(out[i]);
    }
}

const Column column_return_size = {.name = "return_size",
                                   .history = FAST_HISTORY,
                                   .fill = fill_return_size,
                                   .reach = reach_of_fast_decay};

/* One return says little of its bar's volatility, so it is blended with the usual size. */
static double blended_volatility(double own, double usual) {
    return usual > 0 ? 0.5 * log(0.7 * own * own + 0.3 * usual * usual) : NAN;
}

static void fill_return_volatility(double *out, Span *span, const Term *term) {
    (void)term;
    const double *returns = span_ingredient(span, INGREDIENT_RETURNS);
    const double *size = span_column(span, &column_return_size, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = blended_volatility(returns[i], size[i]);
    }
    averages_carry(out, span->count, WARM_UP_BARS);
}

const Column column_return_volatility = {.name = "return_volatility",
                                         .history = FAST_HISTORY,
                                         .fill = fill_return_volatility,
                                         .reach = reach_of_carry};

/* Parkinson's (1980) where the bar has a range, and otherwise as above. */
static void fill_range_volatility(double *out, Span *span, const Term *term) {
    (void)term;
    const Candle *candles = span->panel->candles;
    const double *returns = span_ingredient(span, INGREDIENT_RETURNS);
    const double *size = span_column(span, &column_return_size, 0);
    for (int64_t i = 0; i < span->count; i++) {
        double range = candles ? candles[span->first + i].range : NAN;
        out[i] = range > 0 ? log(range * PARKINSON) - span->bars[i].season
                           : blended_volatility(returns[i], size[i]);
    }
    averages_carry(out, span->count, WARM_UP_BARS);
}

const Column column_range_volatility = {.name = "range_volatility",
                                        .history = FAST_HISTORY,
                                        .fill = fill_range_volatility,
                                        .reach = reach_of_carry};

static void fill_base_volatility(double *out, Span *span, const Term *term) {
    (void)term;
    span_decay(out, span, span_ingredient(span, INGREDIENT_VOLATILITY), BASE_HALF_LIFE);
}

static int reach_of_base(const Span *span, const Term *term) {
    (void)span, (void)term;
    return averages_half_life(BASE_HALF_LIFE).bars;
}

const Column column_base_volatility = {.name = "base_volatility",
                                       .history = SLOW_HISTORY,
                                       .fill = fill_base_volatility,
                                       .reach = reach_of_base};

/* Two plain guesses: that at the origin's time of day, and that annualised too. */
static void fill_seasonal_base(double *out, Span *span, const Term *term) {
    (void)term;
    const double *base = span_column(span, &column_base_volatility, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = base[i] + span->bars[i].season;
    }
}

const Column column_seasonal_base = {
    .name = "seasonal_base", .history = SLOW_HISTORY, .fill = fill_seasonal_base};

static void fill_annual_base(double *out, Span *span, const Term *term) {
    fill_seasonal_base(out, span, term);
    double annual = 0.5 * log(span->fit->rhythm.per_year);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] += annual;
    }
}

const Column column_annual_base = {
    .name = "annual_base", .history = SLOW_HISTORY, .fill = fill_annual_base};

static void fill_volatility_excess(double *out, Span *span, const Term *term) {
    const double *base = span_column(span, &column_base_volatility, 0);
    span_decay(out, span, span_ingredient(span, INGREDIENT_VOLATILITY), term->argument);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] -= base[i];
    }
}

const Column column_volatility_excess = {
    .name = "volatility_excess",
    .history = SLOW_HISTORY,
    .fill = fill_volatility_excess,
    .reach = reach_of_half_life,
    .terms = "volatility_excess volatility_excess(1) volatility_excess(3) volatility_excess(30) "
             "volatility_excess(120) market.volatility_excess market.volatility_excess(1) "
             "market.volatility_excess(3) market.volatility_excess(30) "
             "market.volatility_excess(120) market.volatility_excess*link "
             "market.volatility_excess(1)*link",
};

/* A return over the usual size before it; or the mean of those, scaled to about the same size. */
static void fill_shock(double *out, Span *span, const Term *term) {
    if (term->argument > 0) {
        span_decay(out, span, span_column(span, &column_shock, 0), term->argument);
        double scale = sqrt(term->argument);
        for (int64_t i = 0; i < span->count; i++) {
            out[i] *= scale;
        }
        return;
    }
    const double *returns = span_ingredient(span, INGREDIENT_RETURNS);
    const double *size = span_column(span, &column_return_size, 0);
    for (int64_t i = 0; i < span->count; i++) {
        double shock = i + 1 >= LEAST_AGE && size[i - 1] > 0 ? returns[i] / size[i - 1] : NAN;
        out[i] = isnan(shock) ? NAN : CLAMP(shock, -SHOCK_LIMIT, SHOCK_LIMIT);
    }
}

static int reach_of_shock(const Span *span, const Term *term) {
    return MAX(reach_of_half_life(span, term), LEAST_AGE);
}

/* A fall raises the volatility of shares but not of bonds, so shocks also enter times the link. */
const Column column_shock = {
    .name = "shock",
    .history = SLOW_HISTORY,
    .fill = fill_shock,
    .reach = reach_of_shock,
    .terms = "shock shock(2) shock(8) shock(30) market.shock market.shock(2) market.shock(8) "
             "market.shock(30) shock*link shock(2)*link shock(8)*link market.shock*link "
             "market.shock(2)*link market.shock(8)*link",
};

static void fill_fall(double *out, Span *span, const Term *term) {
    (void)term;
    const double *shock = span_column(span, &column_shock, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = shock[i] < 0 ? shock[i] : 0;
    }
}

const Column column_fall = {
    .name = "fall", .history = SLOW_HISTORY, .fill = fill_fall, .terms = "fall"};

/* log(root mean square of the returns at this half-life / their usual size) */
static void fill_variance_excess(double *out, Span *span, const Term *term) {
    const double *returns = span_ingredient(span, INGREDIENT_RETURNS);
    const double *size = span_column(span, &column_return_size, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = returns[i] * returns[i];
    }
    span_decay(out, span, out, term->argument);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = 0.5 * log(out[i] / (size[i] * size[i]));
    }
}

const Column column_variance_excess = {
    .name = "variance_excess",
    .history = SLOW_HISTORY,
    .fill = fill_variance_excess,
    .reach = reach_of_half_life,
    .terms = "variance_excess(2) variance_excess(60)",
};

static void fill_size_excess(double *out, Span *span, const Term *term) {
    (void)term;
    const double *size = span_column(span, &column_return_size, 0);
    const double *base = span_column(span, &column_base_volatility, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = log(size[i]) - base[i];
    }
}

static bool volatility_is_level(const Panel *panel, const Term *term) {
    (void)term;
    return panel->fit->recipe.ingredients[INGREDIENT_VOLATILITY].column == &column_adjusted_level;
}

static bool volatility_is_derived(const Panel *panel, const Term *term) {
    return !volatility_is_level(panel, term);
}

/* A user's column of volatilities may be in any unit. */
static bool volatility_is_of_returns(const Panel *panel, const Term *term) {
    return volatility_is_derived(panel, term) || !panel->job->target.column;
}

const Column column_size_excess = {
    .name = "size_excess",
    .history = SLOW_HISTORY,
    .fill = fill_size_excess,
    .terms = "size_excess",
    .suits = volatility_is_of_returns,
};

static void fill_slow_unit_ratio(double *out, Span *span, const Term *term) {
    (void)term;
    const double *unit = span_ingredient(span, INGREDIENT_UNIT);
    const double *slow = span_ingredient(span, INGREDIENT_SLOW_UNIT);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = log(slow[i] / unit[i]);
    }
}

const Column column_slow_unit_ratio = {
    .name = "slow_unit_ratio",
    .history = SLOW_HISTORY,
    .fill = fill_slow_unit_ratio,
    .terms = "slow_unit_ratio",
    .suits = volatility_is_derived,
};

static void fill_volatility_of_volatility(double *out, Span *span, const Term *term) {
    const double *volatility = span_ingredient(span, INGREDIENT_VOLATILITY);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = i > 0 ? fabs(volatility[i] - volatility[i - 1]) : NAN;
    }
    span_decay(out, span, out, term->argument);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = log(out[i]);
    }
}

static int reach_of_differences(const Span *span, const Term *term) {
    return reach_of_half_life(span, term) + 1;
}

const Column column_volatility_of_volatility = {
    .name = "volatility_of_volatility",
    .history = SLOW_HISTORY,
    .fill = fill_volatility_of_volatility,
    .reach = reach_of_differences,
    .terms = "volatility_of_volatility(10) volatility_of_volatility(100)",
};

/* Where the volatility stands against the symbol's on the training dates, if it had any. */
static void fill_above(double *out, Span *span, double usual) {
    const double *base = span_column(span, &column_base_volatility, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = span->symbol->number >= 0 ? base[i] - usual : NAN;
    }
}

static void fill_level_above_training(double *out, Span *span, const Term *term) {
    (void)term;
    fill_above(out, span, span->fit->level.mean);
}

const Column column_level_above_training = {
    .name = "level_above_training",
    .history = SLOW_HISTORY,
    .fill = fill_level_above_training,
    .terms = "level_above_training",
    .suits = volatility_is_level,
};

static void fill_volatility_above_training(double *out, Span *span, const Term *term) {
    (void)term;
    fill_above(out, span, log(span->fit->change));
}

const Column column_volatility_above_training = {
    .name = "volatility_above_training",
    .history = SLOW_HISTORY,
    .fill = fill_volatility_above_training,
    .terms = "volatility_above_training",
    .suits = volatility_is_derived,
};
