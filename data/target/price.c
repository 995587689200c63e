/* A price, which is modelled as its log return from the origin. */
#include <math.h>

#include "data/baseline/baselines.h"
#include "data/target/kind.h"

static double log_return_encode(double price, double origin_price) {
    return price > 0 ? log(price / origin_price) : NAN;
}

static double log_return_decode(double log_return, double origin_price) {
    return origin_price * exp(log_return);
}

const TargetKind target_price = {
    .baseline = &baseline_ewma,
    .default_column = "close",
    .encode = log_return_encode,
    .decode = log_return_decode,
    .prices = true,
    .relative = true,
    .split_sized = SPLIT_SIZED,
};
