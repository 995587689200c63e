/* The report's scorer, for SQL, so that live figures are made by the same code. */
#pragma once

#include "base/sql.h"

/* outcome_of(kind, value, origin_value) is a published value in the units of scoring, value_of()
 * the way back, and pinball(forecast, outcome, quantile) its loss. basel_zone(exceptions) is the
 * zone of so many in 250 days. */
bool functions_register(sqlite3 *db, Error *error);
