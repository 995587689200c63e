#include "daemon/server/store/query.h"

bool query_visit(sqlite3 *db, const char *script, Record values, RowVisitor *visit, void *context,
                 Error *error) {
    bool ok = true;
    while (ok) {
        sqlite3_stmt *statement = NULL;
        if (sqlite3_prepare_v2(db, script, -1, &statement, &script) != SQLITE_OK) {
            return sql_fail(db, error);
        }
        if (!statement) {
            break;
        }
        record_bind(statement, values);
        while (sql_next(statement, &ok, error)) {
            visit(context, statement);
        }
        sqlite3_finalize(statement);
    }
    return ok;
}

static void ignore_row(void *context, sqlite3_stmt *row) {
    (void)context, (void)row;
}

bool query_run(sqlite3 *db, const char *script, Record values, Error *error) {
    return query_visit(db, script, values, ignore_row, NULL, error);
}

static void read_row(void *record, sqlite3_stmt *row) {
    record_read_row(*(Record *)record, row);
}

bool query_row(Record row, sqlite3 *db, const char *script, Record values, Error *error) {
    return query_visit(db, script, values, read_row, &row, error);
}

typedef struct Rows {
    GArray *array;
    const Field *fields;
} Rows;

static void append_row(void *context, sqlite3_stmt *row) {
    Rows *rows = context;
    size_t offset = (size_t)rows->array->len * g_array_get_element_size(rows->array);
    g_array_set_size(rows->array, rows->array->len + 1);
    record_read_row((Record){rows->fields, rows->array->data + offset}, row);
}

bool query_rows(GArray *rows, const Field *fields, sqlite3 *db, const char *script, Record values,
                Error *error) {
    return query_visit(db, script, values, append_row, &(Rows){rows, fields}, error);
}
