/* When each symbol had its bars, over the weeks that its calendar is estimated from. With those
 * kept, fine bars need not be read that far back for their times alone. Start from {0}. */
#pragma once

#include "data/panel.h"

/* Bars at one pace. */
typedef struct TimeRun {
    int32_t symbol; /* its place among the timetable's */
    int32_t before; /* the seconds from the first of them to the timetable's end */
    int32_t pace, count;
} TimeRun;

typedef struct Timetable {
    Time end;
    Names symbols;
    GArray *runs; /* by symbol, and then by time */
} Timetable;

/* The panel's times from the last before `from`, up to `end`. */
Timetable timetable_take(const Panel *panel, Time from, Time end);

/* Gives each of the panel's symbols its times from before its first bar. */
void timetable_lend(const Timetable *timetable, Panel *panel);

void timetable_free(Timetable *timetable);
