/* The network's inputs: a real becomes a standard score, and a category its number. A known input
 * that is only ever 0 or 1 is a flag, and stays as it is. */
#pragma once

#include "data/panel.h"

/* What is fitted on the way: the scalers that are still missing, and the categories that are new,
 * from the bars before `until`. The fit is the panel's own. */
typedef struct InputFitting {
    Fit *fit;
    Time until;
} InputFitting;

/* Fills the panel's inputs of one stage before STAGE_FORECASTER. `fitting` may be NULL, and only
 * with one can this fail. */
bool inputs_fill(Panel *panel, InputStage stage, const InputFitting *fitting, Error *error);

/* Fills a real of STAGE_FORECASTER, from a cell for each row. */
void inputs_supply(Panel *panel, int feature, const double *cells, const InputFitting *fitting);

/* A feature whose family gives a cell for any time, or for the symbol. */
float inputs_at(const Panel *panel, const PanelSymbol *symbol, int feature, Time time);

bool inputs_is_flag(const Fit *fit, int feature);
