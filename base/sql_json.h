/* Statements whose values and rows are JSON objects. */
#pragma once

#include "base/json.h"
#include "base/sql.h"

/* Binds each :name from `values`, which must outlive the statement's steps. */
void sql_bind(sqlite3_stmt *statement, const json_t *values);

/* Binds them, runs the statement, and returns its rows. */
json_t *sql_query(sqlite3 *db, const char *sql, const json_t *values, Error *error);
bool sql_execute(sqlite3 *db, const char *sql, const json_t *values, Error *error);
