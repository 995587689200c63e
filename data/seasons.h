/* What the calendar alone says of a bar: its symbol's profile by time of day, plus the effect at
 * that time of day of each event that falls on it. That sum is the bar's season. It is taken out
 * of the past and put into the future, for every forecaster alike, so that none gets credit for a
 * lookup table. */
#pragma once

#include "data/panel.h"

/* `known` is the bar's known inputs. */
float seasons_of(const Panel *panel, const PanelSymbol *symbol, int slot, const float *known);

/* Both need the inputs of STAGE_TABLE. They set each bar's season, and then the kept columns. The
 * first finds the events, and fits their effects and the profiles, on bars before `until`. */
void seasons_fit(Fit *fit, Panel *panel, Time until);
void seasons_apply(Panel *panel);

static inline int seasons_first_known(const Fit *fit) {
    return fit->feature_count - fit_count_role(fit, ROLE_KNOWN);
}

/* Whether the event falls on a bar with these known inputs. */
static inline bool event_falls(const Event *event, const Fit *fit, const float *known) {
    return known[event->input - seasons_first_known(fit)] == event->value;
}
