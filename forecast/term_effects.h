/* How much each of the regression's terms moves a forecast. */
#pragma once

#include "data/origins.h"
#include "forecast/model.h"

/* The terms that move anything over these origins, the greatest first, with the newest weights.
 * For a rise of one deviation in the term, as the mean size over the steps with the sign of most:
 *   center  how far the center moves, in the baseline's scales;
 *   scale   how far the logarithm of the scale does. */
json_t *term_effects(const Model *model, const Panel *panel, const Origins *origins);
