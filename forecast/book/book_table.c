#include "forecast/book/book_table.h"

#include <xxhash.h>

#include "base/json.h"

enum { BOOK = 1, ORIGIN, STEP, TIME, LEVEL, SYMBOL, VALUE, VAR, ES, STATUS, SYMBOL_ORIGIN };

typedef struct Table {
    sqlite3_stmt *insert;
    uint64_t fingerprint;
} Table;

static void bind_number(Table *t, int column, double number) {
    t->fingerprint = XXH3_64bits_withSeed(&number, sizeof number, t->fingerprint);
    sqlite3_bind_double(t->insert, column, number);
}

/* As UTF-8; or NULL. */
static void bind_text(Table *t, int column, const char *text) {
    json_t *valid = json_text(text);
    t->fingerprint =
        XXH3_64bits_withSeed(json_string_value(valid), json_string_length(valid), t->fingerprint);
    sqlite3_bind_text(t->insert, column, json_string_value(valid), -1, SQLITE_TRANSIENT);
    json_decref(valid);
}

static void bind_time(Table *t, int column, Time time, const BookFigures *f) {
    bind_text(t, column, time == TIME_MIN ? NULL : time_format(time, f->fit->dates_only).text);
}

static bool add_rows(Table *t, const BookFigures *f, int step, int level, Error *error) {
    bind_number(t, STEP, f->job->risk.steps.items[step]);
    bind_time(t, TIME, f->times[step], f);
    bind_number(t, LEVEL, f->job->risk.levels.levels[level]);
    bool ok = true;
    for (int line = -1; ok && line < f->count; line++) {
        BookRow row = book_row(f, step, level, line);
        bind_text(t, SYMBOL, row.line ? row.line->symbol : NULL);
        bind_number(t, VALUE, row.value);
        bind_number(t, VAR, row.risk.var);
        bind_number(t, ES, row.risk.es);
        bind_text(t, STATUS, status_name(row.status));
        bind_time(t, SYMBOL_ORIGIN, row.line ? row.line->origin : TIME_MIN, f);
        sql_next(t->insert, &ok, error);
        sqlite3_reset(t->insert);
    }
    return ok;
}

static bool add_book(void *table, const BookFigures *f, Error *error) {
    Table *t = table;
    bind_text(t, BOOK, f->name);
    bind_time(t, ORIGIN, f->origin, f);
    for (int step = 0; step < f->job->risk.steps.count; step++) {
        for (int level = 0; level < f->job->risk.levels.count; level++) {
            if (!add_rows(t, f, step, level, error)) {
                return false;
            }
        }
    }
    return true;
}

bool book_table_write(uint64_t *fingerprint, sqlite3 *db, Books *books, Error *error) {
    Table t = {.fingerprint = *fingerprint};
    if (books->failure.kind != ERROR_NONE) {
        t.fingerprint = XXH3_64bits_withSeed(books->failure.message, strlen(books->failure.message),
                                             t.fingerprint);
    }
    bool ok = sql_run(db, error,
                      "CREATE TABLE book_risk (book, origin, step INTEGER, time, level, symbol, "
                      "value, var, es, status, symbol_origin)");
    ok = ok && sql_prepare(&t.insert, db, error,
                           "INSERT INTO book_risk VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    ok = ok && books_report(books, add_book, &t, error);
    sqlite3_finalize(t.insert);
    *fingerprint = t.fingerprint;
    return ok;
}
