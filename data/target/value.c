/* Any other number, such as a rate, a spread or a volume, which is modelled as it is. */
#include "data/baseline/baselines.h"
#include "data/target/kind.h"

static double unchanged(double value, double origin_value) {
    (void)origin_value;
    return value;
}

const TargetKind target_value = {
    .baseline = &baseline_har,
    .default_column = "close",
    .encode = unchanged,
    .decode = unchanged,
    .own_unit = true,
    .may_rest = true,
};
