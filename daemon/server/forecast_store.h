/* Published forecasts, and their scores, in tftd.db. */
#pragma once

#include "daemon/server/task_queue.h"

/* A task with "job", "model", "baseline", "file" (see forecast/handover.h), "now" and perhaps
 * "expired", a time. In one transaction it scores earlier forecasts and appends the new ones,
 * unless they are just the same. The result is that of forecast_store_describe(). */
TaskWork forecast_store_append;

/* The job's newest publication with its live scores; NULL if it has none. */
bool forecast_store_describe(json_t **about, sqlite3 *db, const char *job, Error *error);

/* Tasks with "job" and perhaps "symbol". The result is a JSON list, as text. */
TaskWork forecast_store_latest, forecast_store_history;
