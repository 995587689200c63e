/* Books of dated holdings, in money. A book's rows at one time are all of its holdings until its
 * next rows. No row that counts is passed over: one that is unreadable or repeated is an error.
 * Start from {0}; free it whether or not reading succeeds. */
#pragma once

#include <glib.h>

#include "base/date.h"
#include "config/job.h"

/* The time of holdings that have none: their values are those at every origin. */
#define UNDATED TIME_MIN

typedef struct Holding {
    int symbol; /* among the Positions' */
    double value;
} Holding;

typedef struct Snapshot {
    Time time;
    GArray *holdings; /* by name */
} Snapshot;

typedef struct Book {
    char *name;
    GArray *snapshots; /* by time */
} Book;

typedef struct Positions {
    GPtrArray *books;   /* by name */
    GPtrArray *symbols; /* each name once */
    Time first, last;   /* of all rows, kept or not; `first` is TIME_MAX if there are none */
} Positions;

/* Rows after `until` are not looked at, nor kept are those that others replace by `from`. */
typedef struct PositionsWanted {
    Time from, until;
} PositionsWanted;

/* The table or view `risk.positions` of the job's database. */
bool positions_read_table(Positions *positions, const Job *job, PositionsWanted wanted,
                          Error *error);

/* Fails if the job has positions that cannot be read. */
bool positions_check(const Job *job, Error *error);

/* A file that the importer can read. It may lack `time`, and either may lack `book`. */
bool positions_read_file(Positions *positions, const char *path, PositionsWanted wanted,
                         Error *error);

/* Drops all books but the named, unless none is named. */
bool positions_choose(Positions *positions, const char *const *names, int count, Error *error);

/* The last snapshot at or before `time`, or NULL. */
const Snapshot *positions_at(const Book *book, Time time);

void positions_free(Positions *positions);
