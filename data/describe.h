/* What training uses of each symbol, and what it sets aside and why. */
#pragma once

#include "data/dataset.h"

/* An object with the dates, the split, the inputs, and "symbols": for each, its counts and its
 * "notes" in words. */
json_t *dataset_describe(const Dataset *dataset, const char *baseline);
