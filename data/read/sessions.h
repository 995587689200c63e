/* Which trading day a bar belongs to, where a session runs through midnight. Futures that open on
 * Sunday evening have five days a week, and Sunday's hours are the start of Monday. */
#pragma once

#include "base/zone.h"

/* {0} stands for calendar days. */
typedef struct Sessions {
    Time shift;      /* added to a local time, it gives a time on the date of its session */
    unsigned closed; /* weekdays that have no session of their own; bit 0 is Monday */
} Sessions;

/* From when the weeks of a series' first year open and close, so later bars change no earlier day.
 */
Sessions sessions_find(const Zone *zone, const Time *times, int64_t count);

/* The date that holds most of the session which has this local time. */
Time sessions_date(const Sessions *sessions, Time local);
