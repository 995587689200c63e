#include "base/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ACCESS_ADVICE                                                                              \
    "let this user read the file and its folder (under systemd, see \"Access to data\" in "        \
    "docs/operations.md)"

/* Running out of memory ends the program, in SQLite as anywhere else. */
static void require_memory(bool had_enough) {
    if (!had_enough) {
        g_log("GLib", G_LOG_LEVEL_ERROR, "out of memory");
    }
}

bool sql_fail(sqlite3 *db, Error *error) {
    require_memory(sqlite3_errcode(db) != SQLITE_NOMEM &&
                   sqlite3_extended_errcode(db) != SQLITE_IOERR_NOMEM);
    const char *path = sqlite3_db_filename(db, "main");
    const char *cause = sqlite3_errmsg(db);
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

static bool open_named(sqlite3 **db, const char *name, const char *path, int flags, Error *error) {
    bool writable = flags & SQLITE_OPEN_READWRITE;
    int status = sqlite3_open_v2(name, db, flags | SQLITE_OPEN_NOMUTEX, NULL);
    require_memory(status != SQLITE_NOMEM);
    bool ok = status == SQLITE_OK;
    if (ok) {
        sqlite3_busy_timeout(*db, SQL_BUSY_MILLISECONDS);
        ok = writable || sql_run(*db, error, "PRAGMA query_only = 1");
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
    g_autofree char *name = g_strconcat(path[0] == '/' ? "" : "./", path, NULL);
    int flags = writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    return open_named(db, name, path, flags, error);
}

/* The size of a file that SQLite keeps beside a database, or -1. */
static off_t size_beside(const char *path, const char *suffix) {
    g_autofree char *name = g_strconcat(path, suffix, NULL);
    struct stat status;
    return stat(name, &status) == 0 ? status.st_size : -1;
}

static bool is_in_wal_mode(const char *path) {
    enum { WAL_MARK_AT = 18, WAL_MARK = 2 };
    char mark = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return false;
    }
    bool marked = pread(descriptor, &mark, 1, WAL_MARK_AT) == 1 && mark == WAL_MARK;
    close(descriptor);
    return marked;
}

/* The first to open a database in WAL mode makes two files beside it. That takes leave to write in
 * its folder; and if those files are ours and the database is not, they lock its owner out. */
static bool needs_no_lock(const char *path, const struct stat *status) {
    g_autofree char *folder = g_path_get_dirname(path);
    bool may_make_files =
        status->st_uid == geteuid() && faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) == 0;
    off_t log = size_beside(path, "-wal");
    bool is_idle = log < 0 || (log == 0 && size_beside(path, "-shm") < 0);
    return !may_make_files && is_idle && is_in_wal_mode(path);
}

static bool open_for_snapshot(SqlSnapshot *s, const char *path, Error *error) {
    char real[PATH_MAX]; /* SQLite keeps the log beside a link's target */
    if (!realpath(path, real) || stat(real, &s->before) != 0 || !needs_no_lock(real, &s->before)) {
        return sql_open(&s->db, path, false, error);
    }
    g_autofree char *escaped = g_uri_escape_string(real, NULL, false);
    g_autofree char *name = g_strdup_printf("file:%s?immutable=1", escaped);
    s->unlocked = g_strdup(real);
    return open_named(&s->db, name, path, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, error);
}

bool sql_snapshot_open(SqlSnapshot *snapshot, const char *path, Error *error) {
    *snapshot = (SqlSnapshot){0};
    return open_for_snapshot(snapshot, path, error) &&
           sql_run(snapshot->db, error, "BEGIN; SELECT count(*) FROM sqlite_master");
}

bool sql_snapshot_check(const SqlSnapshot *s, Error *error) {
    struct stat now;
    if (!s->unlocked) {
        return true;
    }
    if (size_beside(s->unlocked, "-wal") > 0 || stat(s->unlocked, &now) != 0 ||
        now.st_size != s->before.st_size || now.st_mtim.tv_sec != s->before.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != s->before.st_mtim.tv_nsec) {
        return error_passing(error, "%s was written while it was read; try again", s->unlocked);
    }
    return true;
}

void sql_snapshot_close(SqlSnapshot *snapshot) {
    sqlite3_close(snapshot->db);
    g_free(snapshot->unlocked);
    *snapshot = (SqlSnapshot){0};
}

/* For sqlite3_free(). */
static char *format_sql(const char *format, va_list arguments) {
    char *sql = sqlite3_vmprintf(format, arguments);
    require_memory(sql != NULL);
    return sql;
}

static bool prepare(sqlite3_stmt **statement, sqlite3 *db, Error *error, const char *format,
                    va_list arguments) {
    char *sql = format_sql(format, arguments);
    const char *rest = "";
    bool ok = true;
    if (sqlite3_prepare_v2(db, sql, -1, statement, &rest) != SQLITE_OK) {
        ok = sql_fail(db, error);
    } else if (*rest) {
        sqlite3_finalize(*statement);
        *statement = NULL;
        ok = error_input(error, "a query must be one statement");
    }
    sqlite3_free(sql);
    return ok;
}

bool sql_prepare(sqlite3_stmt **statement, sqlite3 *db, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bool ok = prepare(statement, db, error, format, arguments);
    va_end(arguments);
    return ok;
}

bool sql_run(sqlite3 *db, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sql = format_sql(format, arguments);
    va_end(arguments);
    bool ok = sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || sql_fail(db, error);
    sqlite3_free(sql);
    return ok;
}

bool sql_ask(char **answer, sqlite3 *db, Error *error, const char *format, ...) {
    sqlite3_stmt *query = NULL;
    va_list arguments;
    va_start(arguments, format);
    bool ok = prepare(&query, db, error, format, arguments);
    va_end(arguments);
    *answer = NULL;
    if (sql_next(query, &ok, error) && sqlite3_column_type(query, 0) != SQLITE_NULL) {
        *answer = g_strdup(sql_text(query, 0));
    }
    sqlite3_finalize(query);
    return ok;
}

void sql_append(GString *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sql = format_sql(format, arguments);
    va_end(arguments);
    g_string_append(text, sql);
    sqlite3_free(sql);
}

bool sql_next(sqlite3_stmt *statement, bool *ok, Error *error) {
    int status = *ok ? sqlite3_step(statement) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        *ok = sql_fail(sqlite3_db_handle(statement), error);
    }
    return status == SQLITE_ROW;
}

const char *sql_text(sqlite3_stmt *statement, int column) {
    bool is_null = sqlite3_column_type(statement, column) == SQLITE_NULL;
    const unsigned char *text = sqlite3_column_text(statement, column);
    require_memory(text || is_null ||
                   sqlite3_errcode(sqlite3_db_handle(statement)) != SQLITE_NOMEM);
    return text ? (const char *)text : "";
}

const char *sql_column_name(sqlite3_stmt *statement, int column) {
    const char *name = sqlite3_column_name(statement, column);
    require_memory(name != NULL);
    return name;
}

sqlite3_value *sql_copy(sqlite3_stmt *statement, int column) {
    sqlite3_value *copy = sqlite3_value_dup(sqlite3_column_value(statement, column));
    require_memory(copy != NULL);
    return copy;
}
