/* When a job is due. Times are seconds since 1970, and come from the caller. */
#pragma once

#include "base/zone.h"
#include "config/job.h"

/* schedule.forecast_every, as a double: a span, or this for "bar". */
#define FORECAST_EVERY_BAR (-1.0)
extern const SettingType setting_span_or_bar;

/* The first time after `after` at which the job trains; INFINITY if it has no schedule. A time of
 * day that the clocks skip falls just after the skip, and one that they repeat counts once. */
double schedule_next(const Job *job, const Zone *zone, double after);

/* The first multiple of `every` after `after`. */
double schedule_next_multiple(double every, double after);

/* Whether a tick has come since `*last`, which then becomes `now`: so ticks that were missed
 * collapse into one. A clock that is set back a little repeats no tick, and one set back far waits
 * for none. */
bool schedule_take_tick(double *last, const Job *job, const Zone *zone, double now);

const char *schedule_zone_name(const Job *job);
