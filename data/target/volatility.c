/* A volatility or a variance, which is modelled as its logarithm. */
#include <math.h>

#include "data/baseline/baselines.h"
#include "data/target/kind.h"

static double log_encode(double volatility, double origin_value) {
    (void)origin_value;
    return volatility > 0 ? log(volatility) : NAN;
}

static double log_decode(double level, double origin_value) {
    (void)origin_value;
    return exp(level);
}

const TargetKind target_volatility = {
    .baseline = &baseline_har,
    .encode = log_encode,
    .decode = log_decode,
};
