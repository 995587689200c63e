/* A job's table, view or query, open for reading in one snapshot. */
#pragma once

#include <sys/stat.h>

#include "base/date.h"
#include "base/names.h"
#include "base/sql.h"
#include "base/text.h"
#include "config/job.h"

typedef struct SourceTable {
    sqlite3 *db;
    Text from; /* what follows FROM */
    Text name; /* for messages */
    Names columns;
    bool aggregates;      /* it is a query that has an aggregate or a window */
    const char *unlocked; /* its path, if it is read with no lock; and then how it was: */
    struct stat before;
} SourceTable;

/* Close it whether or not this succeeds, and soon: the snapshot may hold up a writer. */
bool table_open(SourceTable *table, const Job *job, Error *error);

/* After reading: fails, for another try, if what was read may not be one snapshot. */
bool table_check_unchanged(const SourceTable *table, Error *error);
void table_close(SourceTable *table);

/* The column's own spelling, as SQL ignores case; or NULL. */
const char *table_column(const SourceTable *table, const char *name);

/* The same, but NULL too if the column is empty, as `tft import` leaves those that a file lacks. */
bool table_filled_column(const char **column, const SourceTable *table, const char *name,
                         Error *error);

/* Fails if the column is missing, and says that `key` of the job names it. */
bool table_require(const SourceTable *table, const char *name, const char *key, Error *error);
