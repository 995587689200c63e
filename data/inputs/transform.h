#pragma once

#include "config/job.h"

/* The bars before a value that a transform of it depends on, if the values were carried first. */
enum { TRANSFORM_HISTORY = 200 };

/* In place, on a series with no restart. `scratch` has room for 2 * count. */
void transform_apply(double *x, int64_t count, Transform how, double *scratch);
