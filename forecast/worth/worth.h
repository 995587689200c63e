/* What each input is worth: how much the loss of the regression and the network together rises
 * without it (see omission.h), before online calibration.
 *
 * Whether it rises is Diebold and Mariano's (1995) test on each date's mean loss, one-sided. Many
 * inputs are tested at once, so which of them are significant is decided by Holm's (1979) method.
 */
#pragma once

#include "data/origins.h"
#include "forecast/model.h"

/* Scores the origins, of which there is at least one, on their outcomes before `until`. The model
 * and the panel are left as they were.
 *
 * It gives "from", "to", "windows", "loss" and "inputs". Those come from the greatest "rise" down,
 * which is a share of the loss, each with "input", "role", "p" and "significant". */
json_t *worth_measure(Ops *ops, Model *model, Panel *panel, const Origins *origins, Time until,
                      Error *error);
