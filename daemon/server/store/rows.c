#include "daemon/server/store/rows.h"

#include "daemon/server/store/query.h"

EMBED_SQL(read_publication);
EMBED_SQL(read_forecasts);
EMBED_SQL(read_risk);
EMBED_SQL(read_history);
EMBED_SQL(read_scores);
EMBED_SQL(read_exceptions);
EMBED_SQL(read_books);
EMBED_SQL(read_book_scores);
EMBED_SQL(read_book_exceptions);

static const char *const scripts[] = {
    [ROWS_FORECASTS] = read_forecasts_sql,     [ROWS_RISK] = read_risk_sql,
    [ROWS_HISTORY] = read_history_sql,         [ROWS_SCORES] = read_scores_sql,
    [ROWS_EXCEPTIONS] = read_exceptions_sql,   [ROWS_BOOKS] = read_books_sql,
    [ROWS_BOOK_SCORES] = read_book_scores_sql, [ROWS_BOOK_EXCEPTIONS] = read_book_exceptions_sql,
};

static const Field query_fields[] = {
    FIELD(RowQuery, job),         FIELD(RowQuery, symbol),
    FIELD(RowQuery, book),        FIELD(RowQuery, by),
    FIELD(RowQuery, as_of),       FIELD(RowQuery, from),
    FIELD(RowQuery, after),       FIELD(RowQuery, last),
    FIELD(RowQuery, publication), {0},
};

static void append_row(void *context, sqlite3_stmt *row) {
    GString *text = context;
    g_string_append(text, text->len > 1 ? ",\n" : "\n");
    g_string_append(text, sql_text(row, 0));
}

bool rows_read(GString *text, RowQuery *query, sqlite3 *db, Error *error) {
    Record record = {query_fields, query};
    if (!query_row(record, db, read_publication_sql, record, error)) {
        return false;
    }
    g_string_assign(text, "[");
    bool ok = query_visit(db, scripts[query->kind], record, append_row, text, error);
    g_string_append(text, "]\n");
    return ok;
}

void rows_clear(RowQuery *query) {
    record_clear((Record){query_fields, query});
}
