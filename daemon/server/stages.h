/* An unfinished run's way through its stages: see Stage. */
#pragma once

#include "daemon/server/server.h"

/* Has each unfinished run take its next step, unless it is waiting for something. A device goes to
 * the run that has waited longest, but to experiments last; and a scheduled run takes it from one.
 */
void stages_advance(Server *server);

/* In words, for whoever watches. */
const char *stages_activity(const Run *run);
