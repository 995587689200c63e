/* From a panel that has been laid out to one that forecasters can read. The steps are the same
 * with a new fit and with a stored one: restarts and the screen, the inputs from the tables, the
 * seasons and the kept columns, and the inputs that are derived from those. */
#pragma once

#include "data/panel.h"

/* Completes `fit` on the bars before `until`. It is new, or an earlier model's, whose symbols keep
 * their scalers. The panel borrows it. */
bool derive_fit(Fit *fit, Panel *panel, Time until, Error *error);

void derive_apply(Panel *panel, const Fit *fit);
