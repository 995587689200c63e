/* From a table into bars. Nothing stamped after the as-of time is looked at, but known columns.
 * TIME_MAX stands for now, with a day to spare for time zones. */
#pragma once

#include "data/read/bars.h"
#include "data/read/table.h"

/* All of the table, or with a `history` at least that trailing span of it. */
bool read_all(Bars *bars, const SourceTable *table, const Job *job, Time as_of, Time history,
              Error *error);

/* All of each series that bars_want_shared() has asked for. */
bool read_shared(Bars *bars, const SourceTable *table, const Job *job, Time as_of, Error *error);

/* What forecasts from the origins in a range depend on. */
typedef struct Reach {
    Time as_of;
    Time from;      /* the first origin; TIME_MAX for each symbol's last bar */
    int64_t window; /* the bars that a forecast sees, and one to spare */
    int64_t depth;  /* the bars before those that their inputs depend on */
    Time pattern;   /* the span before an origin that future times are estimated from */
    Time active;    /* a symbol this far behind the newest is not forecast */
    bool together;  /* a symbol's inputs depend on the other symbols */
} Reach;

/* Only that much if the table is indexed by symbol and time, and otherwise all of it. */
bool read_recent(Bars *bars, const SourceTable *table, const Job *job, const Reach *reach,
                 Error *error);
