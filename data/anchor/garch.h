/* GJR-GARCH(1, 1) with Student's t errors (Glosten, Jagannathan and Runkle, 1993), for each symbol
 * of a price. It is a rival in the report, and a term of the regression. */
#pragma once

#include "data/panel.h"

/* By maximum likelihood, on the last returns before `until`. A symbol with too few keeps zeros, and
 * is then given usual coefficients around its own slow volatility. */
bool garch_fit(Fit *fit, const Panel *panel, Time until, Error *error);

/* Fills panel->garch. */
bool garch_apply(Panel *panel, Error *error);

/* For each step, the deviation of the return up to it, over the EWMA baseline's. */
void garch_factors(double *factors, const Panel *panel, const PanelSymbol *symbol, int64_t row);
