/* The work of each state of publishing.h. A candidate is promoted only once its forecasts are in
 * the database, and a publication is stored whole or not at all. */
#pragma once

#include "daemon/server/server.h"

void publisher_advance(JobState *job);

/* At the start: asks for a publication if the last attempt failed, or may have been cut off. */
void publisher_catch_up(JobState *job);

bool publisher_pin(JobState *job, const Run *run, Error *error);
void publisher_unpin(JobState *job);
