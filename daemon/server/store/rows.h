/* The published rows that the API serves, as a JSON list. SQLite writes the text, since a large
 * publication as jansson's objects would be many times its size. */
#pragma once

#include <glib.h>

#include "base/sql.h"

typedef enum RowKind {
    ROWS_FORECASTS,
    ROWS_RISK,
    ROWS_HISTORY,
    ROWS_SCORES,
    ROWS_EXCEPTIONS,
    ROWS_BOOKS,
    ROWS_BOOK_SCORES,
    ROWS_BOOK_EXCEPTIONS,
} RowKind;

/* A string that was not asked for is NULL. docs/openapi.json says what each means. */
typedef struct RowQuery {
    RowKind kind;
    char *job, *symbol, *book, *by, *as_of, *from;
    int64_t after;       /* or -1 */
    int64_t last;        /* or 0 */
    int64_t publication; /* which those come to */
} RowQuery;

bool rows_read(GString *text, RowQuery *query, sqlite3 *db, Error *error);
void rows_clear(RowQuery *query);
