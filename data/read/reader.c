#include "data/read/reader.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/system.h"
#include "data/read/choice.h"
#include "data/read/resample.h"

enum { TIME_COLUMN, SYMBOL_COLUMN, FIRST_CELL };
enum { ROWS_PER_LOOK = 1 << 16 }; /* at the memory that is left */

/* "none" may be a category, so in an input it is kept; but it does not make the column text. */
static bool read_text_cell(double *cell, Column *column, bool is_target, const char *text,
                           Error *error) {
    char *end = NULL;
    if (!text) {
        return error_memory(error);
    }
    bool is_blank = text_is_missing(text);
    if (is_blank && (is_target || !*text)) {
        return true;
    }
    double number = strchr("0123456789+-. ", *text) ? strtod(text, &end) : 0;
    if (end && end != text && !end[strspn(end, " ")]) {
        column->number_count++;
        *cell = isfinite(number) ? number : NAN;
        return true;
    }
    int index = names_add(&column->texts, text, error);
    column->text_count += !is_blank;
    *cell = cell_of_text(index);
    return index >= 0 &&
           (index < MAX_CATEGORIES ||
            error_input(error,
                        "the column %s holds more than %d different texts, such as "
                        "\"%.40s\"; leave it out, or turn it into numbers with data.query",
                        column->name, MAX_CATEGORIES, text));
}

static bool read_cell(double *cell, Bars *bars, int index, sqlite3_value *value, Error *error) {
    Column *column = &bars->columns[index];
    int type = sqlite3_value_type(value);
    if (type == SQLITE_TEXT) {
        return read_text_cell(cell, column, index == 0, (const char *)sqlite3_value_text(value),
                              error);
    }
    if (type == SQLITE_FLOAT || type == SQLITE_INTEGER) {
        double number = sqlite3_value_double(value);
        column->number_count++;
        *cell = isfinite(number) ? number : NAN;
    }
    return true;
}

static bool read_time(Time *time, Reader *r, sqlite3_stmt *row) {
    r->bars->row_count++;
    if (time_from_sql(time, sqlite3_column_value(row, TIME_COLUMN))) {
        return true;
    }
    r->bars->rows_without_key++;
    snprintf(r->unreadable, sizeof r->unreadable, "%s", sql_text(row, TIME_COLUMN));
    return false;
}

static bool has_come(const Reader *r, Time time) {
    return time <= MIN(r->as_of, r->last_possible);
}

/* What is made of the rows takes more room than they do. */
static bool check_room(const Bars *bars, Error *error) {
    int64_t limit = system_memory_limit();
    return system_memory_used() < limit / 10 * 8 ||
           error_input(error,
                       "the first %" PRId64 " rows fill most of the %.0f MB that this process may "
                       "use; keep fewer with data.history or data.symbols",
                       bars->row_count, (double)limit / 1e6);
}

bool reader_add(Reader *r, Series *s, Time time, sqlite3_stmt *row, Error *error) {
    Bars *bars = r->bars;
    if (++r->added % ROWS_PER_LOOK == 0 && !check_room(bars, error)) {
        return false;
    }
    if (!MEMORY_RESERVE(s->rows, s->capacity, (s->count + 1) * (bars->column_count + 1), error)) {
        return false;
    }
    double *cells = bars_row(bars, s, s->count++);
    *cells++ = (double)time;
    for (int c = 0; c < bars->column_count; c++) {
        cells[c] = NAN;
        if ((has_come(r, time) || bars->columns[c].known) &&
            !read_cell(&cells[c], bars, c, sqlite3_column_value(row, FIRST_CELL + c), error)) {
            return false;
        }
    }
    return true;
}

bool reader_wants(Time *time, Reader *r, sqlite3_stmt *row) {
    if (!read_time(time, r, row)) {
        return false;
    }
    if (*time > r->last_possible && !text_is_missing(sql_text(row, FIRST_CELL))) {
        snprintf(r->premature, sizeof r->premature, "%.100s at %s", sql_text(row, SYMBOL_COLUMN),
                 time_brief(*time).text);
    }
    return has_come(r, *time) || r->reads_ahead;
}

bool reader_series(Series **series, Reader *r, const char *symbol, Error *error) {
    *series = NULL;
    if (names_find(&r->bars->symbols, symbol) < 0) {
        if (names_find(&r->passed_over, symbol) >= 0) {
            return true;
        }
        if (r->only ? strcmp(symbol, r->only) != 0 : !choice_reads(r->job, symbol)) {
            return names_add(&r->passed_over, symbol, error) >= 0;
        }
    }
    *series = bars_series(r->bars, symbol, error);
    return *series != NULL;
}

static bool prepare_scan(sqlite3_stmt **rows, Reader *r, Time since, Error *error) {
    sqlite3 *db = r->table->db;
    if (r->only) { /* it may be stored as a number */
        return sql_prepare(rows, db, error, "%s WHERE \"%w\" IN (%Q, %Q + 0)", r->select.data,
                           r->job->data.symbol, r->only, r->only);
    }
    if (since == TIME_MIN) {
        return sql_prepare(rows, db, error, "%s", r->select.data);
    }
    if (!sql_prepare(rows, db, error, "%s WHERE \"%w\" >= ?", r->select.data, r->job->data.time)) {
        return false;
    }
    time_to_sql(*rows, 1, since - SLACK, r->example);
    return true;
}

bool reader_scan(Reader *r, Time since, Error *error) {
    sqlite3_stmt *rows = NULL;
    bool ok = prepare_scan(&rows, r, since, error);
    for (Series *s = NULL; sql_next(rows, &ok, error);) {
        Time time = 0;
        if (!reader_wants(&time, r, rows)) {
            continue;
        }
        const char *symbol = sql_text(rows, SYMBOL_COLUMN);
        if (!*symbol) {
            r->bars->rows_without_key++;
            continue;
        }
        ok = (s && strcmp(symbol, s->symbol) == 0) || reader_series(&s, r, symbol, error);
        ok = ok && (!s || reader_add(r, s, time, rows, error));
    }
    sqlite3_finalize(rows);
    return ok;
}

static bool find_example(Reader *r, Error *error) {
    sqlite3_stmt *first = NULL;
    bool ok = sql_prepare(&first, r->table->db, error,
                          "SELECT \"%w\" FROM %s WHERE \"%w\" IS NOT NULL LIMIT 100",
                          r->job->data.time, r->table->from.data, r->job->data.time);
    Time time = 0;
    while (!r->example && sql_next(first, &ok, error)) {
        if (time_from_sql(&time, sqlite3_column_value(first, 0)) &&
            time_compares(sqlite3_column_value(first, 0))) {
            r->example = sqlite3_value_dup(sqlite3_column_value(first, 0));
            ok = r->example || error_memory(error);
        }
    }
    sqlite3_finalize(first);
    return ok;
}

bool reader_open(Reader *r, Error *error) {
    const Job *job = r->job;
    r->last_possible = r->as_of == TIME_MAX ? (Time)clock_now() + DAY : TIME_MAX;
    text_printf(&r->select, "SELECT ");
    text_quoted(&r->select, job->data.time, '"');
    text_printf(&r->select, ", ");
    if (job->data.symbol) {
        text_quoted(&r->select, job->data.symbol, '"');
    } else {
        text_quoted(&r->select, job->data.query ? "series" : job->data.table, '\'');
    }
    for (int c = 0; c < r->bars->column_count; c++) {
        text_printf(&r->select, ", ");
        bool is_made =
            job->data.resample > 0 && strcasecmp(r->bars->columns[c].name, REALIZED_VARIANCE) == 0;
        text_quoted(&r->select, is_made ? "close" : r->bars->columns[c].name, '"');
        r->reads_ahead |= r->bars->columns[c].known;
    }
    text_printf(&r->select, " FROM %s", r->table->from.data);
    return text_check(&r->select, error) && find_example(r, error);
}

/* A few rows without a key are set aside; many mean that the column is misunderstood. */
bool reader_close(Reader *r, bool ok, Error *error) {
    const Bars *bars = r->bars;
    text_free(&r->select);
    names_free(&r->passed_over);
    sqlite3_value_free(r->example);
    if (ok && *r->premature) {
        log_warning("bars dated in the future, such as %s, are set aside", r->premature);
    }
    if (ok && bars->rows_without_key * 10 > bars->row_count) {
        return error_input(error,
                           "%" PRId64 " of %" PRId64 " rows have no symbol, or a time such "
                           "as \"%s\"; data.time must be YYYY-MM-DD[ HH:MM:SS] or an epoch, which "
                           "data.query can make",
                           bars->rows_without_key, bars->row_count, r->unreadable);
    }
    return ok && bars_settle(r->bars, r->reads_ahead ? r->job->horizon : 0, error);
}
