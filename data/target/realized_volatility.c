/* The root mean square of a price's log returns over the next `step` bars, annualised as options
 * are quoted, and modelled as its logarithm. */
#include "data/baseline/baselines.h"
#include "data/target/squares.h"

static double log_encode(double number, double origin_value) {
    (void)origin_value;
    return number > 0 ? log(number) : NAN;
}

static double log_decode(double outcome, double origin_value) {
    (void)origin_value;
    return exp(outcome);
}

static double outcome(const Panel *panel, int64_t origin, int step) {
    return log_encode(squares_volatility(panel, origin + step, step), 1);
}

const TargetKind target_realized_volatility = {
    .baseline = &baseline_har_realized,
    .default_column = "close",
    .encode = log_encode,
    .decode = log_decode,
    .outcome = outcome,
    .prices = true,
    .split_sized = SPLIT_SIZED,
};
