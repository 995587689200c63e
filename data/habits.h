/* Each symbol's habits on the bars before `until`: when it trades, and how far it moves. */
#pragma once

#include "data/panel.h"

/* Adds the symbols that have enough bars to the fit, and numbers them. Holidays and clocks are
 * found from all of the bars, each day only from those before it. */
void habits_fit_calendars(Fit *fit, Panel *panel, Time until);

/* Once the panel is screened. Symbols that already have scales keep them. */
void habits_fit_scales(Fit *fit, const Panel *panel, Time until);
