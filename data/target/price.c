/* A price, which is modelled as its log return from the origin. */
#include <math.h>

#include "data/target/kind.h"

static double log_return_encode(double price, double origin_price) {
    return price > 0 ? log(price / origin_price) : NAN;
}

static double log_return_decode(double log_return, double origin_price) {
    return origin_price * exp(log_return);
}

const TargetKind target_price = {
    .default_column = "close",
    .encode = log_return_encode,
    .decode = log_return_decode,
    .prices = true,
    .relative = true,
    .screen = {.split_sized = SPLIT_SIZED},
    .ingredients = {[INGREDIENT_UNIT] = "ewma_volatility",
                    [INGREDIENT_SLOW_UNIT] = "slow_volatility",
                    [INGREDIENT_MOVE] = "return_in_units",
                    [INGREDIENT_TREND] = "unit_trend",
                    [INGREDIENT_RETURNS] = "change",
                    [INGREDIENT_VOLATILITY] = "range_volatility",
                    [INGREDIENT_SEASONAL] = "range_volatility"},
    .season_scales = true,
    .baseline = "ewma",
    .inputs = "target target_trend anchor_scale",
    .unanchored = "ewma",
    .unanchored_move = "return_in_units",
};
