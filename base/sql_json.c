#include "base/sql_json.h"

void sql_bind(sqlite3_stmt *statement, const json_t *values) {
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const json_t *value =
            json_object_get(values, sqlite3_bind_parameter_name(statement, i) + 1);
        if (json_is_string(value)) {
            sqlite3_bind_text(statement, i, json_string_value(value), -1, SQLITE_STATIC);
        } else if (json_is_real(value)) {
            sqlite3_bind_double(statement, i, json_real_value(value));
        } else if (value && !json_is_null(value)) {
            sqlite3_bind_int64(statement, i, json_is_true(value) ? 1 : json_integer_value(value));
        }
    }
}

static json_t *read_row(sqlite3_stmt *statement) {
    json_t *row = json_object();
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        int type = sqlite3_column_type(statement, i);
        json_put(&row, sqlite3_column_name(statement, i),
                 type == SQLITE_INTEGER ? json_integer(sqlite3_column_int64(statement, i))
                 : type == SQLITE_FLOAT ? json_figure(sqlite3_column_double(statement, i))
                 : type == SQLITE_NULL  ? json_null()
                                        : json_text(sql_text(statement, i)));
    }
    return row;
}

json_t *sql_query(sqlite3 *db, const char *sql, const json_t *values, Error *error) {
    sqlite3_stmt *statement = NULL;
    json_t *rows = json_array();
    bool ok = sql_prepare(&statement, db, error, "%s", sql);
    if (ok) {
        sql_bind(statement, values);
    }
    while (sql_next(statement, &ok, error)) {
        json_push(&rows, read_row(statement));
    }
    sqlite3_finalize(statement);
    if (!ok) {
        json_decref(rows);
    }
    return ok && (rows || error_memory(error)) ? rows : NULL;
}

bool sql_execute(sqlite3 *db, const char *sql, const json_t *values, Error *error) {
    json_t *rows = sql_query(db, sql, values, error);
    json_decref(rows);
    return rows != NULL;
}
