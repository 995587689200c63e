#include "base/sql.h"

#include <errno.h>
#include <glib.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#define ACCESS_ADVICE                                                                              \
    "let this user read the file and its folder (under systemd, see \"Access to data\" in "        \
    "docs/operations.md)"

bool sql_fail(sqlite3 *db, Error *error) {
    const char *path = sqlite3_db_filename(db, "main");
    const char *cause = sqlite3_errmsg(db);
    if (sqlite3_extended_errcode(db) == SQLITE_IOERR_NOMEM) {
        return error_memory(error);
    }
    if (sqlite3_extended_errcode(db) == SQLITE_READONLY_ROLLBACK) {
        return error_input(
            error,
            "%s has an unfinished write, which only a writer can undo; run `tft import` on it "
            "again, or `sqlite3 FILE .tables`, and keep its -journal file until then",
            path);
    }
    switch (sqlite3_errcode(db) & 0xff) {
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT:
        return error_input(error, "%s: %s", path, cause);
    case SQLITE_NOTADB:
        return error_input(error, "%s is not a SQLite database; `tft import` makes one", path);
    case SQLITE_CORRUPT:
        return error_input(error, "%s is damaged (%s); restore it from a copy", path, cause);
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return error_passing(error, "%s is locked by another program; try again when it is done",
                             path);
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        return error_input(error,
                           "%s: %s; a database that is written, or is in WAL mode, needs "
                           "leave to write in its folder",
                           path, cause);
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return error_passing(
            error, "%s: %s (%s); check the space and the disk under its folder", path, cause,
            sqlite3_system_errno(db) ? strerror(sqlite3_system_errno(db)) : "no cause is known");
    case SQLITE_NOMEM:
        return error_memory(error);
    default:
        return error_set(error, "%s: %s", path, cause);
    }
}

static bool refuse_unopened(const char *path, bool writable, int cause, Error *error) {
    if (cause == ENOSPC || cause == EDQUOT || cause == EIO) {
        return error_passing(error, "cannot open the database %s (%s)", path, strerror(cause));
    }
    if (writable) {
        return error_input(error, "cannot open the database %s (%s); check the path", path,
                           strerror(cause));
    }
    if (cause == ENOENT) {
        return error_input(error,
                           "there is no database %s; check the path and that this user can "
                           "see it, or make one with `tft import`",
                           path);
    }
    return error_input(error, "cannot read the database %s (%s); " ACCESS_ADVICE, path,
                       strerror(cause));
}

/* Takes over `name`. */
static bool open_named(sqlite3 **db, char *name, const char *path, int flags, Error *error) {
    bool writable = flags & SQLITE_OPEN_READWRITE;
    *db = NULL;
    int status = name ? sqlite3_open_v2(name, db, flags | SQLITE_OPEN_NOMUTEX, NULL) : SQLITE_NOMEM;
    sqlite3_free(name);
    bool ok = status == SQLITE_OK;
    if (ok) {
        sqlite3_busy_timeout(*db, SQL_BUSY_MILLISECONDS);
        ok = writable || sql_run(*db, error, "PRAGMA query_only = 1");
    } else if (status == SQLITE_NOMEM) {
        error_memory(error);
    } else {
        refuse_unopened(path, writable, sqlite3_system_errno(*db), error);
    }
    if (!ok) {
        sqlite3_close(*db);
        *db = NULL;
    }
    return ok;
}

bool sql_open(sqlite3 **db, const char *path, bool writable, Error *error) {
    /* Through "./", so that no name means a URI or a database in memory. */
    return open_named(db, sqlite3_mprintf("%s%s", path[0] == '/' ? "" : "./", path), path,
                      writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY,
                      error);
}

bool sql_open_unlocked(sqlite3 **db, const char *path, Error *error) {
    char *escaped = g_uri_escape_string(path, NULL, false);
    char *name = sqlite3_mprintf("file:%s?immutable=1", escaped);
    g_free(escaped);
    return open_named(db, name, path, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, error);
}

bool sql_prepare(sqlite3_stmt **statement, sqlite3 *db, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    const char *rest = "";
    *statement = NULL;
    bool ok =
        (sql || error_memory(error)) &&
        (sqlite3_prepare_v2(db, sql, -1, statement, &rest) == SQLITE_OK || sql_fail(db, error)) &&
        (!*rest || error_input(error, "a query must be one statement"));
    sqlite3_free(sql);
    if (!ok) {
        sqlite3_finalize(*statement);
        *statement = NULL;
    }
    return ok;
}

bool sql_run(sqlite3 *db, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    bool ok = (sql || error_memory(error)) &&
              (sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || sql_fail(db, error));
    sqlite3_free(sql);
    return ok;
}

bool sql_next(sqlite3_stmt *statement, bool *ok, Error *error) {
    int status = *ok ? sqlite3_step(statement) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        *ok = sql_fail(sqlite3_db_handle(statement), error);
    }
    return status == SQLITE_ROW;
}

const char *sql_text(sqlite3_stmt *statement, int column) {
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}
