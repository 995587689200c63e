/* The policy of forecast/serving.h, applied to a run that has trained, and put in words. */
#pragma once

#include "daemon/server/server.h"

Decision promotion_decide(const Run *candidate);

/* Changes what is served, and ends the run with the reason. */
void promotion_apply(Run *candidate, Decision decision);
