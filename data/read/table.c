#include "data/read/table.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/macros.h"
#include "data/read/resample.h"

static bool refuse_table(SourceTable *table, const Job *job, Error *error) {
    sqlite3_stmt *list = NULL;
    Text names = {0};
    bool ok = sql_prepare(&list, table->db, error,
                          "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND "
                          "name NOT LIKE 'sqlite_%%' ORDER BY name LIMIT 20");
    bool exists = false;
    Error cause = *error;
    while (sql_next(list, &ok, error)) {
        text_list(&names, sql_text(list, 0));
        exists |= strcasecmp(sql_text(list, 0), job->data.table) == 0;
    }
    if (ok && exists) {
        *error = cause;
    } else if (ok) {
        error_input(error, "%s has no table \"%s\"; %s%s", job->data.database, job->data.table,
                    names.length ? "set data.table to one of " : "fill it with `tft import`",
                    text_string(&names));
    }
    sqlite3_finalize(list);
    text_free(&names);
    return false;
}

static bool read_columns(SourceTable *table, const Job *job, Error *error) {
    sqlite3_stmt *all = NULL;
    if (!sql_prepare(&all, table->db, error, "SELECT * FROM %s", text_string(&table->from))) {
        if (error->kind != ERROR_INPUT) {
            return false;
        }
        return job->data.query ? error_prefix(error, "data.query must be one SELECT that works")
                               : refuse_table(table, job, error);
    }
    bool ok = true;
    for (int i = 0; ok && i < sqlite3_column_count(all); i++) {
        const char *name = sqlite3_column_name(all, i);
        ok = name ? names_add(&table->columns, name, error) >= 0 : error_memory(error);
    }
    sqlite3_finalize(all);
    if (ok && job->data.resample > 0 && table_column(table, "close")) {
        ok = names_add(&table->columns, REALIZED_VARIANCE, error) >= 0;
    }
    return ok;
}

/* The first to open a database in WAL mode makes two files beside it. If those are ours and it is
 * not, they would lock its owner out. */
static bool is_others_idle_wal(const char *path, struct stat *status) {
    enum { WAL_MARK_AT = 18, WAL_MARK = 2 };
    char mark = 0;
    Path log;
    if (stat(path, status) != 0 || status->st_uid == geteuid() ||
        !path_format(&log, &(Error){0}, "%s-wal", path) || path_exists(log.text)) {
        return false;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool is_wal =
        descriptor >= 0 && pread(descriptor, &mark, 1, WAL_MARK_AT) == 1 && mark == WAL_MARK;
    if (descriptor >= 0) {
        close(descriptor);
    }
    return is_wal;
}

static bool open_database(SourceTable *table, const char *path, Error *error) {
    table->unlocked = is_others_idle_wal(path, &table->before) ? path : NULL;
    return table->unlocked ? sql_open_unlocked(&table->db, path, error)
                           : sql_open(&table->db, path, false, error);
}

bool table_check_unchanged(const SourceTable *table, Error *error) {
    struct stat now = {0};
    if (!table->unlocked) {
        return true;
    }
    stat(table->unlocked, &now);
    return (now.st_mtim.tv_sec == table->before.st_mtim.tv_sec &&
            now.st_mtim.tv_nsec == table->before.st_mtim.tv_nsec) ||
           error_passing(error, "%s was written while it was read; try again", table->unlocked);
}

bool table_open(SourceTable *table, const Job *job, Error *error) {
    *table = (SourceTable){0};
    if (job->data.query) {
        int length = (int)strlen(job->data.query);
        while (length > 0 && strchr("; \t\r\n", job->data.query[length - 1])) {
            length--;
        }
        text_printf(&table->from, "(%.*s\n)", length, job->data.query);
        text_printf(&table->name, "data.query");
    } else {
        text_quoted(&table->from, job->data.table, '"');
        text_printf(&table->name, "the table %s", job->data.table);
    }
    return text_check(&table->from, error) && text_check(&table->name, error) &&
           open_database(table, job->data.database, error) &&
           sql_run(table->db, error, "BEGIN; SELECT count(*) FROM sqlite_master") &&
           read_columns(table, job, error);
}

void table_close(SourceTable *table) {
    sqlite3_close(table->db);
    text_free(&table->from);
    text_free(&table->name);
    names_free(&table->columns);
    *table = (SourceTable){0};
}

const char *table_column(const SourceTable *table, const char *name) {
    for (int i = 0; i < table->columns.count; i++) {
        if (strcasecmp(table->columns.items[i], name) == 0) {
            return table->columns.items[i];
        }
    }
    return NULL;
}

bool table_filled_column(const char **column, const SourceTable *table, const char *name,
                         Error *error) {
    sqlite3_stmt *first = NULL;
    *column = table_column(table, name);
    bool ok =
        !*column || sql_prepare(&first, table->db, error, "SELECT 1 FROM %s WHERE \"%w\" NOTNULL",
                                text_string(&table->from), name);
    if (first && !sql_next(first, &ok, error)) {
        *column = NULL;
    }
    sqlite3_finalize(first);
    return ok;
}

bool table_require(const SourceTable *table, const char *name, const char *key, Error *error) {
    if (table_column(table, name)) {
        return true;
    }
    Text names = {0};
    for (int i = 0; i < MIN(table->columns.count, 30); i++) {
        text_list(&names, table->columns.items[i]);
    }
    error_input(error, "%s has no column \"%s\"; in the job's %s, use one of %s",
                text_string(&table->name), name, key, text_string(&names));
    text_free(&names);
    return false;
}
