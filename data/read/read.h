/* From a table into bars. Nothing stamped after the as-of time is looked at, but known columns.
 * TIME_MAX stands for now, with a day to spare for time zones, or two for prices that an auction
 * sets ahead. Each function refuses a query or view that looks ahead. */
#pragma once

#include "data/read/recent.h"

/* All of the table, or with a `history` at least that trailing span of it. */
bool read_all(Bars *bars, const SourceTable *table, const Job *job, Time as_of, Time history,
              Error *error);

/* Only what some forecasts depend on: see data/read/recent.h. */
bool read_recent(Bars *bars, const SourceTable *table, const Job *job, Reach *reach,
                 const RowMemory *memory, Error *error);

/* Each series that bars_want_shared() has asked for, and all of each table of events. With a
 * `depth`, a series may begin just so many rows before the first of the bars. */
bool read_shared(Bars *bars, const SourceTable *table, const Job *job, Time as_of, int64_t depth,
                 Error *error);

/* Whether, as of now, some symbol's last row has no target: the table then holds its own calendar.
 */
bool read_has_future_rows(bool *has, const SourceTable *table, const Job *job, Error *error);
