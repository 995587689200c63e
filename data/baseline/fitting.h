/* Fitting what every baseline shares, in the order that the parts depend on each other: the
 * symbols and their scales, the profile by time of day, its own coefficients, and its quantiles. */
#pragma once

#include "data/panel.h"

/* On bars before `until`. It leaves every Bar derived. Symbols that the fit already has keep their
 * scalers. */
bool baseline_fit(Fit *fit, Panel *panel, Time until, Error *error);
