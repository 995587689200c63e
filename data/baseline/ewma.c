/* No change, with the volatility of an exponentially weighted mean of squared changes. */
#include "base/macros.h"
#include "data/target/stretch.h"

#define LEAST_VOLATILITY 1e-7
#define LEAST_SHARE_OF_SLOW 0.05

static void derive(const Stretch *s) {
    stretch_volatility(s->first, s, FAST_DECAY);
    stretch_volatility(s->second, s, SLOW_DECAY);
    for (int64_t i = 0; i < s->count; i++) {
        Bar *bar = &s->bars[i];
        double slow = MAX(s->second[i], LEAST_VOLATILITY);
        double least = MAX(LEAST_SHARE_OF_SLOW * slow, LEAST_VOLATILITY);
        bar->unit = isnan(s->first[i]) ? NAN : (float)MAX(s->first[i], least);
        bar->calm = (float)slow;
        s->own_inputs[i].move = i > 4 ? stretch_input(s->change[i] / bar[-1].unit) : NAN;
        s->own_inputs[i].trend = stretch_input(log(bar->unit / slow));
    }
}

static void forecast(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                     const uint8_t *slots) {
    const Bar *bar = &panel->bars[row];
    double variance = 0;
    for (int h = 0; h < panel->job->horizon; h++) {
        double profile = panel_fit(panel, symbol)->profile[slots[h]];
        variance += profile != 0 ? exp(2 * profile) : 1;
        frames[h] = (Frame){.center = bar->level, .scale = bar->unit * sqrt(variance)};
    }
}

const Baseline baseline_ewma = {
    .id = "ewma",
    .name = "EWMA",
    .coefficients = 5, /* zeros, which the format has */
    .profile_scales = true,
    .derive = derive,
    .forecast = forecast,
};
