#include "data/read/table.h"

#include <string.h>

#include "base/macros.h"
#include "data/read/resample.h"

#define TABLES                                                                                     \
    "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' " \
    "ORDER BY name"

/* After a failure to read the table, which is the cause only if it exists. */
static bool refuse_table(sqlite3 *db, const char *name, const char *key, Error *error) {
    g_autofree char *exists = NULL;
    g_autofree char *others = NULL;
    if (!sql_ask(&exists, db, error, "SELECT 1 FROM (" TABLES ") WHERE name = %Q COLLATE NOCASE",
                 name) ||
        exists ||
        !sql_ask(&others, db, error,
                 "SELECT group_concat(name, ', ') FROM (" TABLES " LIMIT 20)")) {
        return false;
    }
    const char *path = sqlite3_db_filename(db, "main");
    if (!others) {
        return error_input(error, "%s has no table \"%s\"; fill it with `tft import`", path, name);
    }
    return error_input(error, "%s has no table \"%s\"; set %s to one of %s", path, name, key,
                       others);
}

static bool read_columns(SourceTable *table, Error *error) {
    sqlite3_stmt *all = NULL;
    if (!sql_prepare(&all, table->db, error, "SELECT * FROM %s", table->from)) {
        return false;
    }
    for (int i = 0; i < sqlite3_column_count(all); i++) {
        g_ptr_array_add(table->columns, g_strdup(sql_column_name(all, i)));
    }
    sqlite3_finalize(all);
    return true;
}

static bool take_table(SourceTable *table, const char *name, const char *key, Error *error) {
    g_autofree char *view = NULL;
    GString *from = g_string_new("");
    sql_append(from, "\"%w\"", name);
    table->from = g_string_free(from, false);
    text_printf(&table->name, "the table %s", name);
    if (!read_columns(table, error)) {
        return error->kind == ERROR_INPUT && refuse_table(table->db, name, key, error);
    }
    bool ok = sql_ask(
        &view, table->db, error,
        "SELECT 1 FROM sqlite_master WHERE type = 'view' AND name = %Q COLLATE NOCASE", name);
    table->is_computed = view != NULL;
    return ok;
}

static bool take_query(SourceTable *table, const char *query, Error *error) {
    int length = (int)strlen(query);
    while (length > 0 && strchr("; \t\r\n", query[length - 1])) {
        length--;
    }
    table->from = g_strdup_printf("(%.*s\n)", length, query);
    table->is_computed = true;
    text_printf(&table->name, "data.query");
    if (!read_columns(table, error)) {
        return error->kind == ERROR_INPUT &&
               error_prefix(error, "data.query must be one SELECT that works");
    }
    return true;
}

bool table_open(SourceTable *table, const Job *job, Error *error) {
    *table = (SourceTable){.columns = g_ptr_array_new_with_free_func(g_free)};
    if (!sql_snapshot_open(&table->snapshot, job->data.database, error)) {
        return false;
    }
    table->db = table->snapshot.db;
    bool ok = job->data.query ? take_query(table, job->data.query, error)
                              : take_table(table, job->data.table, "data.table", error);
    if (ok && job->data.resample > 0 && table_column(table, "close")) {
        g_ptr_array_add(table->columns, g_strdup(REALIZED_VARIANCE));
    }
    return ok;
}

bool table_open_beside(SourceTable *table, const SourceTable *open, const char *name,
                       Error *error) {
    *table = (SourceTable){.db = open->db, .columns = g_ptr_array_new_with_free_func(g_free)};
    return take_table(table, name, "the input's table", error);
}

bool table_check_unchanged(const SourceTable *table, Error *error) {
    return sql_snapshot_check(&table->snapshot, error);
}

void table_close(SourceTable *table) {
    sql_snapshot_close(&table->snapshot);
    g_free(table->from);
    text_free(&table->name);
    g_clear_pointer(&table->columns, g_ptr_array_unref);
    *table = (SourceTable){0};
}

const char *table_column(const SourceTable *table, const char *name) {
    for (guint i = 0; i < table->columns->len; i++) {
        if (strcasecmp(table->columns->pdata[i], name) == 0) {
            return table->columns->pdata[i];
        }
    }
    return NULL;
}

bool table_filled_column(const char **column, const SourceTable *table, const char *name,
                         Error *error) {
    g_autofree char *filled = NULL;
    *column = NULL;
    if (!table_column(table, name)) {
        return true;
    }
    if (!sql_ask(&filled, table->db, error, "SELECT 1 FROM %s WHERE \"%w\" NOTNULL", table->from,
                 name)) {
        return false;
    }
    if (filled) {
        *column = table_column(table, name);
    }
    return true;
}

bool table_require(const SourceTable *table, const char *name, const char *key, Error *error) {
    if (table_column(table, name)) {
        return true;
    }
    Text names = {0};
    for (guint i = 0; i < MIN(table->columns->len, 30); i++) {
        text_list(&names, table->columns->pdata[i]);
    }
    error_input(error, "%s has no column \"%s\"; in the job's %s, use one of %s",
                text_string(&table->name), name, key, text_string(&names));
    text_free(&names);
    return false;
}
