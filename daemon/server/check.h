/* Whether a job's forecasts can be used this morning: the one answer that `tftctl check`, the
 * status, the dashboard, the metric and the notices all give. */
#pragma once

#include "daemon/server/server.h"

/* A list with a "code" and a "text" for each reason why not. */
json_t *check_reasons(const JobState *job);
