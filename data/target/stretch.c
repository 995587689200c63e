#include "data/target/stretch.h"

#include "base/macros.h"

#define INPUT_LIMIT 20

void stretch_volatility(double *out, const Stretch *s, Decay decay) {
    for (int64_t i = 0; i < s->count; i++) {
        out[i] = s->change[i] * s->change[i];
    }
    averages_decay(out, s->count, decay, s->scratch);
    for (int64_t i = 0; i < s->count; i++) {
        out[i] = sqrt(out[i]);
    }
}

float stretch_input(double x) {
    return isnan(x) ? NAN : (float)CLAMP(x, -INPUT_LIMIT, INPUT_LIMIT);
}
