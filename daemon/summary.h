/* A report's main figures, for a terminal. */
#pragma once

#include "base/json.h"

/* Of a run's report, a backtest's, or the part of one that the daemon keeps. */
bool summary_print(const json_t *report, Error *error);
