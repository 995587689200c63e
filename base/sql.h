/* Short forms for SQLite. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stddef.h>
#include <sys/stat.h>

#include "base/error.h"

/* How long to wait for another program's lock. */
enum { SQL_BUSY_MILLISECONDS = 30000 };

/* On failure `*db` is NULL. Read-only connections can change nothing, not even through a query. */
bool sql_open(sqlite3 **db, const char *path, bool writable, Error *error);

/* One state of a database that another program may own and write. Every reader of a user's
 * database opens it so: it needs no leave to write, and leaves no file that locks the owner out. */
typedef struct SqlSnapshot {
    sqlite3 *db;
    char *unlocked; /* the file's real path, if it is read with no lock; and then how it was: */
    struct stat before;
} SqlSnapshot;

/* Close it whether or not this succeeds, and soon: it may hold up a writer. */
bool sql_snapshot_open(SqlSnapshot *snapshot, const char *path, Error *error);

/* After reading: fails, for another try, if what was read may not be one state. */
bool sql_snapshot_check(const SqlSnapshot *snapshot, Error *error);
void sql_snapshot_close(SqlSnapshot *snapshot);

/* Reports the connection's last error, with a remedy where there is one. Returns false. */
bool sql_fail(sqlite3 *db, Error *error);

/* The formats are sqlite3_mprintf()'s: "%w" is for a name between double quotes, %Q a string. */
bool sql_prepare(sqlite3_stmt **statement, sqlite3 *db, Error *error, const char *format, ...);
bool sql_run(sqlite3 *db, Error *error, const char *format, ...);

/* True while there is a row. `*ok` turns false on failure, and nothing is stepped if it is false.
 */
bool sql_next(sqlite3_stmt *statement, bool *ok, Error *error);

/* The first cell of a query's first row, for g_free(); NULL if there is no row, or it is NULL. */
bool sql_ask(char **answer, sqlite3 *db, Error *error, const char *format, ...);

/* Appends to `text` in sqlite3_mprintf()'s format. */
void sql_append(GString *text, const char *format, ...);

/* Neither is ever NULL. */
const char *sql_text(sqlite3_stmt *statement, int column);
const char *sql_column_name(sqlite3_stmt *statement, int column);

/* A cell that outlives its row, for sqlite3_value_free(). */
sqlite3_value *sql_copy(sqlite3_stmt *statement, int column);
