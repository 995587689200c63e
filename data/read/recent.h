/* Reading only the rows that some forecasts depend on. */
#pragma once

#include "base/zone.h"
#include "data/read/memory.h"
#include "data/read/reader.h"

/* Bars are counted as the job has them, after any resampling. */
typedef struct Reach {
    Time as_of;
    Time from;      /* the first origin; TIME_MAX for each symbol's last bar */
    int64_t window; /* the bars that a forecast sees, and one to spare */
    int64_t depth;  /* the bars before those that their inputs depend on */
    Time pattern;   /* the span before a window that future times are estimated from */
    Time active;    /* a symbol this far behind `from`, or the newest bar, is not forecast */
    Time earliest;  /* every symbol has its depth before this time, as the market is made of all */
    const Zone *zone; /* of resampling */
} Reach;

/* That much if the table is indexed by symbol and time, and otherwise all of it; and all of a
 * basket's members, as its value is compounded from their first bars. `earliest` is brought back to
 * the first window of any symbol that will be forecast. With a memory, only each symbol's last rows
 * come from the table, as far back as they differ from it. */
bool recent_read(Reader *reader, Reach *reach, const RowMemory *memory, Error *error);
