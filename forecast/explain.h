/* What a model's forecasts rest on. */
#pragma once

#include "data/origins.h"
#include "forecast/model.h"

enum { EXPLAINED_WINDOWS = 1024 }; /* enough to average over */

/* For each of "static", "past" and "future", its inputs from the most important down, with:
 *   effect      how far the forecast moves, in its own scale, when the input is replaced by its
 *               mean or by the unknown category;
 *   importance  that, as a share of its group's;
 *   selection   the mean weight that the network's variable selection gives it.
 * And "attention": the mean weight at each lag, where 0 is the origin and -1 the step after it. */
json_t *explain_network(Ops *ops, const Model *model, const float *weights, const Panel *panel,
                        const Origins *origins, Error *error);

/* That, and the regression's "terms": see term_effects(). */
json_t *explain(Ops *ops, const Model *model, const float *weights, const Panel *panel,
                const Origins *origins, Error *error);
