/* The built-in input `market`. */
#pragma once

#include "data/panel.h"

/* For each bar, the mean over the training symbols of the target's first input, taking each
 * symbol's latest at or before that time unless it has since been silent for its gap limit. */
bool market_fill(double *by_row, const Panel *panel, Error *error);
