/* From a table into bars. Nothing stamped after the as-of time is looked at, but known columns.
 * TIME_MAX stands for now, with a day to spare for time zones, or two for prices that an auction
 * sets ahead. Each function refuses a query or view that looks ahead. */
#pragma once

#include "data/read/bars.h"
#include "data/read/table.h"

/* All of the table, or with a `history` at least that trailing span of it. */
bool read_all(Bars *bars, const SourceTable *table, const Job *job, Time as_of, Time history,
              Error *error);

/* All of each series that bars_want_shared() has asked for, and of each table of events. */
bool read_shared(Bars *bars, const SourceTable *table, const Job *job, Time as_of, Error *error);

/* What forecasts from the origins in a range depend on. */
typedef struct Reach {
    Time as_of;
    Time from;      /* the first origin; TIME_MAX for each symbol's last bar */
    int64_t window; /* the bars that a forecast sees, and one to spare */
    int64_t depth;  /* the bars before those that their inputs depend on */
    Time pattern;   /* the span before a window that future times are estimated from */
    Time active;    /* a symbol this far behind the newest is not forecast */
    bool together;  /* a symbol's inputs depend on the other symbols */
} Reach;

/* Only that much if the table is indexed by symbol and time, and otherwise all of it. */
bool read_recent(Bars *bars, const SourceTable *table, const Job *job, const Reach *reach,
                 Error *error);

/* Whether, as of now, some symbol's last row has no target: the table then holds its own calendar.
 */
bool read_has_future_rows(bool *has, const SourceTable *table, const Job *job, Error *error);
