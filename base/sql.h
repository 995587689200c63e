/* Short forms for SQLite. */
#pragma once

#include <sqlite3.h>
#include <stddef.h>

#include "base/error.h"

/* How long to wait for another program's lock. */
enum { SQL_BUSY_MILLISECONDS = 30000 };

/* On failure `*db` is NULL. Read-only connections can change nothing, not even through a query. */
bool sql_open(sqlite3 **db, const char *path, bool writable, Error *error);

/* For reading, with no locks and no files beside it. The caller must see to it that nothing wrote.
 */
bool sql_open_unlocked(sqlite3 **db, const char *path, Error *error);

/* Reports the connection's last error, with a remedy where there is one. Returns false. */
bool sql_fail(sqlite3 *db, Error *error);

/* The formats are sqlite3_mprintf()'s: "%w" is for a name between double quotes, %Q a string. */
bool sql_prepare(sqlite3_stmt **statement, sqlite3 *db, Error *error, const char *format, ...);
bool sql_run(sqlite3 *db, Error *error, const char *format, ...);

/* True while there is a row. `*ok` turns false on failure, and nothing is stepped if it is false.
 */
bool sql_next(sqlite3_stmt *statement, bool *ok, Error *error);

/* Never NULL. */
const char *sql_text(sqlite3_stmt *statement, int column);
