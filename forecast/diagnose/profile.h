/* What one training step costs, from the counters before and after some. */
#pragma once

#include "base/json.h"
#include "ops/ops.h"

/* Adds "step" to `*result`, and for a GPU "launches" and "bytes". With `by_op` the step is split by
 * op, and for a GPU by kernel too. */
void profile_describe(json_t **result, const OpsCounters *before, const OpsCounters *after,
                      bool by_op);
