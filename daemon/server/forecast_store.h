/* Writing publications, and the scores of earlier ones, to tftd.db. */
#pragma once

#include "daemon/server/task_queue.h"

/* A task with "job", "model", "baseline", "file" (see forecast/handover.h), "now", "asked" and
 * perhaps "keep", in seconds. In one transaction it scores earlier forecasts and appends the new
 * ones, unless they are just the same. The result is that of live_describe().
 *
 * Unless it was asked for, or the job reads other data now, a publication that has lost most of the
 * last one's symbols, or is from older bars, is not stored: the task's text then says why. */
TaskWork forecast_store_append;
