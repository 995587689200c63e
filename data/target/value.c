/* Any other number, such as a rate, a spread or the price of power, in a unit of its own. */
#include <math.h>

#include "data/target/kind.h"

#define LARGEST 1e30 /* so that running figures fit a float */

static double bounded(double value, double origin_value) {
    (void)origin_value;
    return fabs(value) <= LARGEST ? value : NAN;
}

static double unchanged(double value, double origin_value) {
    (void)origin_value;
    return value;
}

const TargetKind target_value = {
    .default_column = "close",
    .encode = bounded,
    .decode = unchanged,
    .own_unit = true,
    .drifts = true,
    .screen = {.may_rest = true},
    .ingredients = {[INGREDIENT_UNIT] = "recent_change",
                    [INGREDIENT_SLOW_UNIT] = "slow_change",
                    [INGREDIENT_STEP_UNIT] = "blended_change",
                    [INGREDIENT_WEEK] = "distance(5)",
                    [INGREDIENT_MONTH] = "distance(22)",
                    [INGREDIENT_HALF_YEAR] = "slow_distance",
                    [INGREDIENT_MOVE] = "month_in_units",
                    [INGREDIENT_TREND] = "unit_trend",
                    [INGREDIENT_RETURNS] = "change",
                    [INGREDIENT_VOLATILITY] = "return_volatility",
                    [INGREDIENT_SEASONAL] = "adjusted_level",
                    [INGREDIENT_GUESS] = "level"},
    .intraday = {[INGREDIENT_MIDDLE] = "window_middle",
                 [INGREDIENT_WIDTH] = "window_width",
                 [INGREDIENT_MOVE] = "window_level",
                 [INGREDIENT_TREND] = "window_spread"},
    .baseline = "har_changes",
    .inputs = "target target_trend anchor_scale anchor_move",
    .unanchored = "mean",
    .unanchored_move = "standard_level",
};
