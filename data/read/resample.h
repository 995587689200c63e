/* data.resample: longer bars from finer ones, in the market's zone. A bar of under a day is stamped
 * with its start, a daily one with its session's date, and a longer one with that of its last
 * session. */
#pragma once

#include "base/zone.h"
#include "data/read/bars.h"

#define REALIZED_VARIANCE "realized_variance"

/* A last bar is left out unless its period had ended by `now`, or no more of its parts are due.
 * `is_input` lets bars that are too coarse stay as they are. */
bool resample(Bars *bars, const Job *job, Time now, bool is_input, Error *error);

/* An as-of time that takes in the whole of the bar with this stamp, once the bars' `overrun` is
 * added. */
Time resample_end(const Job *job, const Zone *zone, Time stamp);

/* The stamp of the bar that a time falls in, for a span of under a day. */
Time resample_start(Time span, const Zone *zone, Time time);
