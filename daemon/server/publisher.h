/* Publishing from a job's model. A candidate is promoted only once its forecasts are in the
 * database, and a publication is stored whole or not at all. */
#pragma once

#include "daemon/server/server.h"

void publisher_advance(JobState *job);
bool publisher_pin(JobState *job, const Run *run, Error *error);
