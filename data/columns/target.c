/* The target's own past, free of its unit, as the network sees it: a latest move and a slower one.
 */
#include "data/columns/columns.h"
#include "data/columns/span.h"

#define INPUT_LIMIT 20
enum { LEAST_AGE = 6 }; /* before a unit can judge a return */

static double limited(double x) {
    return isnan(x) ? NAN : CLAMP(x, -INPUT_LIMIT, INPUT_LIMIT);
}

static void fill_return_in_units(double *out, Span *span, const Term *term) {
    (void)term;
    const double *change = span_column(span, &column_change, 0);
    const double *unit = span_ingredient(span, INGREDIENT_UNIT);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = i + 1 >= LEAST_AGE ? limited(change[i] / unit[i - 1]) : NAN;
    }
}

static int reach_of_least_age(const Span *span, const Term *term) {
    (void)span, (void)term;
    return LEAST_AGE;
}

const Column column_return_in_units = {.name = "return_in_units",
                                       .history = SLOW_HISTORY,
                                       .fill = fill_return_in_units,
                                       .reach = reach_of_least_age};

static void fill_month_in_units(double *out, Span *span, const Term *term) {
    (void)term;
    bool has_step_unit = recipe_has(&span->panel->fit->recipe, INGREDIENT_STEP_UNIT);
    const double *month = span_ingredient(span, INGREDIENT_MONTH);
    const double *unit =
        span_ingredient(span, has_step_unit ? INGREDIENT_STEP_UNIT : INGREDIENT_UNIT);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = limited(month[i] / unit[i]);
    }
}

const Column column_month_in_units = {
    .name = "month_in_units", .history = SLOW_HISTORY, .fill = fill_month_in_units};

/* How far the last month's mean lies above the slow one. */
static void fill_slow_trend(double *out, Span *span, const Term *term) {
    (void)term;
    const double *month = span_ingredient(span, INGREDIENT_MONTH);
    const double *slow = span_ingredient(span, INGREDIENT_HALF_YEAR);
    const double *unit = span_ingredient(span, INGREDIENT_UNIT);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = limited((slow[i] - month[i]) / unit[i]);
    }
}

const Column column_slow_trend = {
    .name = "slow_trend", .history = SLOW_HISTORY, .fill = fill_slow_trend};

static void fill_unit_trend(double *out, Span *span, const Term *term) {
    (void)term;
    const double *unit = span_ingredient(span, INGREDIENT_UNIT);
    const double *slow = span_ingredient(span, INGREDIENT_SLOW_UNIT);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = limited(log(unit[i] / slow[i]));
    }
}

const Column column_unit_trend = {
    .name = "unit_trend", .history = SLOW_HISTORY, .fill = fill_unit_trend};

static void fill_standard_level(double *out, Span *span, const Term *term) {
    (void)term;
    const double *level = span_column(span, &column_adjusted_level, 0);
    for (int64_t i = 0; i < span->count; i++) {
        Scaler scaler = panel_level_scaler(span->panel, span->symbol, span->first + i);
        out[i] = limited((level[i] + span->bars[i].season - scaler.mean) / scaler.deviation);
    }
}

const Column column_standard_level = {
    .name = "standard_level", .history = SLOW_HISTORY, .fill = fill_standard_level};
