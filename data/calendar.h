/* When bars happen: their spacing, their local times, and when the next ones will come. */
#pragma once

#include "base/zone.h"
#include "config/job.h"

/* Future times are voted on by this many weeks before the origin. */
enum { PATTERN_WEEKS = 4 };
#define PATTERN_SPAN ((PATTERN_WEEKS * WEEK) + 2 * DAY) /* the bars to have at hand for that */

/* A slot is a quarter of an hour of the local day; one more is for a bar that follows a closure. */
enum { SLOT_AFTER_CLOSURE = 96, SLOT_COUNT };

/* Local midnights, rising. */
typedef struct Holidays {
    Time *days;
    int64_t count;
} Holidays;

enum { HOLIDAYS_OF_JOB, HOLIDAYS_OF_MARKET, HOLIDAYS_OF_SYMBOL, HOLIDAY_LISTS };

typedef struct Calendar {
    Zone zone;                        /* UTC when bars are plain dates */
    Holidays holidays[HOLIDAY_LISTS]; /* it owns the first */
    Time interval;                    /* the usual time from one bar to the next */
} Calendar;

bool holidays_have(Holidays holidays, Time midnight);

bool calendar_open(Calendar *calendar, const Job *job, Time interval, bool dates_only,
                   Error *error);
void calendar_close(Calendar *calendar);

static inline bool interval_is_intraday(Time interval) {
    return interval < 20 * HOUR;
}

/* Whether the day of a local time is on any of its lists. */
bool calendar_is_holiday(const Calendar *calendar, Time local);

int calendar_slot(const Calendar *calendar, Time time, Time previous);

/* Estimates the `steps` times that follow the last of a symbol's `count` times. */
void calendar_next(Time *next, int steps, const Calendar *calendar, const Time *times,
                   int64_t count);

/* Whether a bar at this time is at one of the job's `origins`, or the job has none. */
bool calendar_is_origin(const Calendar *calendar, const Job *job, Time time);

/* Whether bars came at the same times of UTC, rather than of the zone, as its clocks changed. */
bool calendar_keeps_utc(const Calendar *calendar, const Time *times, int64_t count);

/* The longest gap that does not restart a series: five of its usual closures, and a day at least.
 */
Time calendar_gap_limit(const Time *times, int64_t count);
