/* Running the scripts in sql/. Their parameters come from a record, which may be NO_VALUES. */
#pragma once

#include <glib.h>

#include "base/sql.h"
#include "daemon/embed.h"
#include "daemon/server/record.h"

/* Makes sql/NAME.sql the constant NAME_sql. */
#define EMBED_SQL(name) EMBED(name##_sql, #name ".sql")

#define NO_VALUES ((Record){0})

typedef void RowVisitor(void *context, sqlite3_stmt *row);

/* Runs each statement in turn, and visits the rows that they give. */
bool query_visit(sqlite3 *db, const char *script, Record values, RowVisitor *visit, void *context,
                 Error *error);

bool query_run(sqlite3 *db, const char *script, Record values, Error *error);

/* Reads the one row into `row`, which stays as it is if there is none. */
bool query_row(Record row, sqlite3 *db, const char *script, Record values, Error *error);

/* Appends each row to `rows`, whose new elements must start zeroed. */
bool query_rows(GArray *rows, const Field *fields, sqlite3 *db, const char *script, Record values,
                Error *error);
