/* A volatility or a variance, and a volume. Both are positive, come in spells, and are modelled as
 * their logarithms. */
#include <math.h>

#include "data/target/kind.h"

double target_log_encode(double value, double origin_value) {
    (void)origin_value;
    return value > 0 ? log(value) : NAN;
}

double target_log_decode(double level, double origin_value) {
    (void)origin_value;
    return exp(level);
}

#define IN_LOGARITHMS                                                                              \
    .encode = target_log_encode, .decode = target_log_decode,                                      \
    .ingredients =                                                                                 \
        {[INGREDIENT_UNIT] = "training_change",      [INGREDIENT_WEEK] = "distance(5)",            \
         [INGREDIENT_MONTH] = "distance(22)",        [INGREDIENT_HALF_YEAR] = "slow_distance",     \
         [INGREDIENT_MOVE] = "month_in_units",       [INGREDIENT_TREND] = "slow_trend",            \
         [INGREDIENT_VOLATILITY] = "adjusted_level", [INGREDIENT_SEASONAL] = "adjusted_level",     \
         [INGREDIENT_GUESS] = "seasonal_base"},                                                    \
    .baseline = "har", .inputs = "target target_trend anchor_scale anchor_move",                   \
    .unanchored = "mean", .unanchored_move = "standard_level"

const TargetKind target_volatility = {IN_LOGARITHMS, .is_volatility = true};

const TargetKind target_volume = {IN_LOGARITHMS, .default_column = "volume", .zero_is_quiet = true,
                                  .screen = {.may_rest = true}};
