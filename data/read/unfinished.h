/* A last bar that covers only part of its period is no origin, and no outcome. */
#pragma once

#include "data/read/bars.h"

/* Makes each such bar a row ahead. `now` is TIME_MAX if the bars are read as of a past time. */
void unfinished_set_aside(Bars *bars, Time interval, Time now);
