/* The network's inputs: a real becomes a standard score, and a category its number. */
#pragma once

#include "data/panel.h"

/* Fills panel->values. With `fit`, which is the panel's own, it first fits on bars before `until`
 * the scalers that are still missing, and adds the categories that are new. */
bool inputs_fill(Panel *panel, const Bars *bars, Fit *fit, Time until, Error *error);

/* The same for those that come from the regression, once that has been applied. */
bool inputs_fill_anchored(Panel *panel, const Bars *bars, Fit *fit, Time until, Error *error);

/* A feature whose family does not compute it from the bars. */
float inputs_at(const Panel *panel, const PanelSymbol *symbol, int feature, Time time);
