/* What both ways of reading share: turning a query's rows into bars. */
#pragma once

#include "data/read/bars.h"
#include "data/read/table.h"
#include "data/read/times.h"

/* SQL compares times only to the day and knows nothing of offsets, so it selects this much more. */
#define SLACK (2 * DAY)

enum { TIME_COLUMN, SYMBOL_COLUMN, FIRST_CELL }; /* of a reader's `select` */

typedef struct Reader {
    Bars *bars;
    const SourceTable *table;
    const Job *job;
    Time as_of;
    const char *only; /* the one symbol to read, whatever the job chooses; or NULL */
    bool is_trial; /* the bars are only compared with others: they stay whole, and raise no warning
                    */
    GHashTable *passed_over; /* symbols */
    bool reads_ahead;
    GString *select;
    sqlite3_value *example; /* of a time; NULL if none can be compared with */
    bool respelled;         /* a search for one symbol found another, as by COLLATE NOCASE */
    char unreadable[64];    /* a time that could not be read */
    Time last_possible;     /* no bar can be later than this yet */
    char premature[160];    /* a bar that is */
    int64_t added;          /* rows */
} Reader;

/* Start with the first four to six members set. Close it whether or not it opens, passing whether
 * all has gone well; that also settles the bars. */
bool reader_open(Reader *reader, Error *error);
bool reader_close(Reader *reader, bool ok, Error *error);

/* Whether a row of `select` is to be read, and if so its time. */
bool reader_wants(Time *time, Reader *reader, sqlite3_stmt *row);
/* `*series` becomes the symbol's, or NULL if it is not to be read. */
bool reader_series(Series **series, Reader *reader, const char *symbol, Error *error);
bool reader_add(Reader *reader, Series *series, Time time, sqlite3_stmt *row, Error *error);

/* Everything from about `since` on, in whatever order the table has it. */
bool reader_scan(Reader *reader, Time since, Error *error);
