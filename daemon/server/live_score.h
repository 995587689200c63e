/* The report's scorer, for SQL, so that live figures are made by the same code. */
#pragma once

#include "base/sql.h"

/* outcome_of(kind, value, origin_value) is a published value in the units of scoring, value_of()
 * the way back, and pinball(forecast, outcome, quantile) its loss. */
bool live_score_register(sqlite3 *db, Error *error);
