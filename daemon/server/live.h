/* Reading what has been published, and how it has done. Scores pool only publications that forecast
 * what the newest does: the same kind, target and quantiles. */
#pragma once

#include "daemon/server/task_queue.h"

/* For statements that have a :job. */
#define NEWEST "(SELECT max(publication) FROM publications WHERE job = :job)"

/* The job's newest publication, with its live scores over the last 90 days; NULL if it has none. */
bool live_describe(json_t **about, sqlite3 *db, const char *job, Error *error);

/* Tasks with "job", and perhaps "symbol", "as_of", "from" and "by". The result is a JSON list, as
 * text. */
TaskWork live_forecasts, live_risk, live_history, live_scores, live_exceptions;
