/* The command lines of `tft publish`, for a job's attempt in hand, and of `tft scan`. */
#pragma once

#include "daemon/server/server.h"

/* Without what differs from one bar to the next. */
GPtrArray *publish_command(const JobState *job);

/* The time for its --from, or "". */
const char *publish_command_since(const JobState *job);

/* The file that it writes, in new memory. */
char *publish_command_output(const JobState *job);

/* For the model of the job's newest publication. */
GPtrArray *publish_command_to_scan(const JobState *job);
