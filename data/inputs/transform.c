#include "data/inputs/transform.h"

#include <math.h>

#include "base/macros.h"
#include "data/averages.h"

#define SHOCK_LIMIT 20

void transform_apply(double *x, int64_t count, Transform how, double *scratch) {
    bool logs = how == TRANSFORM_LOG || how == TRANSFORM_LOG_DIFF || how == TRANSFORM_RETURN;
    for (int64_t i = 0; logs && i < count; i++) {
        x[i] = x[i] > 0 ? log(x[i]) : NAN;
    }
    averages_carry(x, logs ? count : 0, 1);
    bool differences =
        how == TRANSFORM_DIFF || how == TRANSFORM_LOG_DIFF || how == TRANSFORM_RETURN;
    for (int64_t i = count - 1; differences && i >= 0; i--) {
        x[i] = i ? x[i] - x[i - 1] : NAN;
    }
    if (how == TRANSFORM_SHOCK || how == TRANSFORM_RETURN) {
        for (int64_t i = 0; i < count; i++) {
            scratch[i] = x[i] * x[i];
        }
        averages_decay(scratch, count, FAST_DECAY, scratch + count);
        for (int64_t i = 0; i < count; i++) {
            double shock = i > 4 ? x[i] / sqrt(scratch[i - 1]) : NAN;
            x[i] = isnan(shock) ? NAN : CLAMP(shock, -SHOCK_LIMIT, SHOCK_LIMIT);
        }
    }
}
