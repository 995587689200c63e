/* Any other number, such as a rate, a spread or a volume, which is modelled as it is. */
#include <math.h>

#include "data/baseline/baselines.h"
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
    .baseline = &baseline_har_changes,
    .default_column = "close",
    .encode = bounded,
    .decode = unchanged,
    .own_unit = true,
    .may_rest = true,
};
