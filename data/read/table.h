/* A job's table, view or query, open for reading in one snapshot. */
#pragma once

#include "base/date.h"
#include "base/sql.h"
#include "base/text.h"
#include "config/job.h"

typedef struct SourceTable {
    SqlSnapshot snapshot;
    sqlite3 *db;        /* the snapshot's */
    char *from;         /* what follows FROM */
    Text name;          /* for messages */
    GPtrArray *columns; /* their names */
    bool is_computed;   /* it is a query or a view */
} SourceTable;

/* Close it whether or not this succeeds, and soon: the snapshot may hold up a writer. */
bool table_open(SourceTable *table, const Job *job, Error *error);

/* Another table, in the snapshot of one that stays open. Close it whether or not this succeeds. */
bool table_open_beside(SourceTable *table, const SourceTable *open, const char *name, Error *error);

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
