/* The regression at each origin of a panel. It is kept there as a correction to the baseline: for
 * each step a factor of its scale and, unless it is a price's, a shift of its center. */
#pragma once

#include "data/origins.h"
#include "forecast/members/regression/regression.h"

/* Learns from the outcomes that are new to it, without keeping that, and fills the panel. */
void regression_apply(const MemberFit *self, Panel *panel);

/* A new state for the member, which has learned from those up to `until`. It gives the same
 * forecasts. */
Regression *regression_advanced(const MemberFit *self, const Panel *panel, Time until);

typedef struct Correction {
    double shift, factor;
} Correction;

static inline Correction regression_correction(const MemberFit *self, const Panel *panel,
                                               int64_t row, int h) {
    int parts = regression_has_center(panel->fit) ? 2 : 1;
    const float *kept = panel->members[self->index] + (row * self->all->horizon + h) * parts;
    return (Correction){.factor = kept[0], .shift = parts == 2 ? kept[1] : 0};
}

/* The least time between sets of weights, once it is live. */
static inline Time regression_period(const Fit *fit) {
    return MAX(DAY, 5 * fit->interval);
}

/* The time of the first bar at which it may next learn. */
static inline Time regression_due(const MemberFit *self, const Fit *fit) {
    const Learner *learner = &((const Regression *)self->state)->learner;
    return learner->steps ? learner->through + regression_period(fit) : TIME_MAX;
}

double regression_most_turbulence(const Panel *panel, const Origins *origins);
