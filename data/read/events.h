/* A column of a table of its own, such as the dates of a central bank's meetings. It is looked up
 * by time, since the times of future bars may be estimates. */
#pragma once

#include "base/names.h"
#include "data/read/table.h"

typedef struct Events {
    char table[256], column[128];
    Names texts; /* as a BarColumn has them */
    int64_t number_count, text_count;
    GHashTable *by_symbol; /* of Diary */
    struct Diary *of_all;  /* the rows that have no symbol */
} Events;

/* Reads the rows up to `until`, or all with TIME_MAX, from the database of `source`. Start from
 * {0}, and free it whether or not this succeeds. */
bool events_read(Events *events, const SourceTable *source, const Job *job, const char *table,
                 const char *column, Time until, Error *error);

/* The cell (see bars.h) for the bar at `time`, or NaN if no row falls on it. A date covers its day,
 * and a time the bar that holds it. Of several rows, the largest number or the first text counts,
 * and a symbol's own row counts before one for all. A bar of a week or more is its calendar period.
 */
double events_at(const Events *events, const char *symbol, Time time, Time interval,
                 Time local_midnight);

/* Whether any row could fall on a bar of this symbol. */
bool events_concern(const Events *events, const char *symbol);

/* A hash of the rows up to `until`, whatever their order in the table. */
uint64_t events_fingerprint(const Events *events, Time until);

void events_free(Events *events);
