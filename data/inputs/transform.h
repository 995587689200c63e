#pragma once

#include "config/job.h"

/* In place, on a series with no restart. `scratch` has room for 2 * count. */
void transform_apply(double *x, int64_t count, Transform how, double *scratch);
