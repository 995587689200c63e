/* What forecast/compare.h gives, for a terminal. */
#pragma once

#include "base/json.h"

/* Models are called by their "runs" if the comparison has those, and otherwise by their places. */
bool comparison_view(const json_t *comparison, Error *error);
