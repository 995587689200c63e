#include "data/target/stretch.h"

#include "base/macros.h"

#define INPUT_LIMIT 20

void stretch_hold(double *held, const Bar *bars, int64_t count, const Fit *fit,
                  const SymbolFit *own) {
    for (int64_t i = 0; i < count; i++) {
        double profile = fit->baseline->profile_scales ? 0 : own->profile[bars[i].slot];
        held[i] = bars[i].held_back ? NAN : bars[i].level - profile;
    }
    averages_carry(held, count, CARRY_BARS);
}

void stretch_volatility(double *out, const Stretch *s, Decay decay) {
    for (int64_t i = 0; i < s->count; i++) {
        out[i] = s->change[i] * s->change[i];
    }
    averages_decay(out, s->count, decay, s->scratch);
    for (int64_t i = 0; i < s->count; i++) {
        out[i] = sqrt(out[i]);
    }
}

void stretch_distances(const Stretch *s) {
    memcpy(s->first, s->held, sizeof *s->held * (size_t)s->count);
    averages_decay(s->first, s->count, SLOW_DECAY, s->scratch);
    for (int64_t i = 0; i < s->count; i++) {
        s->distances[i] = (Distances){.week = (float)(s->held[i] - averages_mean(s->held, i, 5)),
                                      .month = (float)(s->held[i] - averages_mean(s->held, i, 22)),
                                      .slow = (float)(s->held[i] - s->first[i])};
    }
}

float stretch_input(double x) {
    return isnan(x) ? NAN : (float)CLAMP(x, -INPUT_LIMIT, INPUT_LIMIT);
}

float stretch_level_input(const Stretch *s, int64_t i) {
    Scaler scaler = panel_level_scaler(s->panel, s->symbol, s->bars + i - s->panel->bars);
    double level = s->held[i] + s->fit->profile[s->bars[i].slot];
    return stretch_input((level - scaler.mean) / scaler.deviation);
}
