/* An unfinished run's way through its stages: see Stage. */
#pragma once

#include "daemon/server/server.h"

/* Takes the next step, unless it is waiting for something. */
void stages_advance(Run *run);
