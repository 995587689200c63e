/* A report's main figures, for a terminal. */
#pragma once

#include "base/json.h"

/* Of a run's report, a backtest's, or the part of one that the daemon keeps. */
bool summary_print(const json_t *report, Error *error);

/* A line for the model and for each rival, on its books' and its symbols' VaR. The daemon keeps
 * this as "exceptions", in place of the report's long lists. */
json_t *summary_exceptions(const json_t *report);
