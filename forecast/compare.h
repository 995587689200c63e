/* Two models of one target, on the origins after all that either was trained or chosen on. */
#pragma once

#include "forecast/model.h"
#include "ops/ops.h"

/* `from` may make that later, and `to` ends it. The result has "from", "windows", for "a" and "b"
 * their "loss" and "coverage", the "skill" of the second over the first with its "p", a "verdict",
 * and the "differences" of their jobs. */
json_t *compare(Ops *ops, const Model models[2], Time from, Time to, Error *error);
