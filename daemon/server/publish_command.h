/* The command line of `tft publish`, for a job's attempt in hand. */
#pragma once

#include "daemon/server/server.h"

/* An older model gets the database, the calendar, the baskets and the positions that the job has
 * now. */
GPtrArray *publish_command(const JobState *job);

/* The file that the worker writes. Free it with g_free(). */
char *publish_command_output(const JobState *job);
