#include "data/read/reader.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/system.h"
#include "data/read/cell.h"
#include "data/read/choice.h"
#include "data/read/resample.h"
#include "data/read/unfinished.h"

/* A day-ahead auction sets prices 36 hours ahead, and they may be stamped in a local time. */
#define AUCTION_LEAD (2 * DAY)

enum { ROWS_PER_LOOK = 1 << 16 }; /* at the memory that is left */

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
    bars_reserve(bars, s, s->count + 1);
    double *cells = bars_row(bars, s, s->count++);
    *cells++ = (double)time;
    for (int c = 0; c < bars->column_count; c++) {
        cells[c] = NAN;
        if ((has_come(r, time) || bars->columns[c].known) &&
            !cell_read(&cells[c], &bars->columns[c], c == 0, row, FIRST_CELL + c, error)) {
            return false;
        }
    }
    return true;
}

static void note_premature(Reader *r, const char *symbol, Time time) {
    snprintf(r->premature, sizeof r->premature, "%.100s at %s", symbol, time_brief(time).text);
}

bool reader_wants(Time *time, Reader *r, sqlite3_stmt *row) {
    if (!read_time(time, r, row)) {
        return false;
    }
    if (*time > r->last_possible && !text_is_missing(sql_text(row, FIRST_CELL))) {
        note_premature(r, sql_text(row, SYMBOL_COLUMN), *time);
    }
    return has_come(r, *time) || r->reads_ahead;
}

bool reader_series(Series **series, Reader *r, const char *symbol, Error *error) {
    *series = NULL;
    if (names_find(&r->bars->symbols, symbol) < 0) {
        if (g_hash_table_contains(r->passed_over, symbol)) {
            return true;
        }
        if (r->only ? strcmp(symbol, r->only) != 0 : !choice_reads(r->job, symbol)) {
            g_hash_table_add(r->passed_over, g_strdup(symbol));
            return true;
        }
    }
    *series = bars_series(r->bars, symbol, error);
    return *series != NULL;
}

static bool prepare_scan(sqlite3_stmt **rows, Reader *r, Time since, Error *error) {
    sqlite3 *db = r->table->db;
    if (r->only && r->job->data.symbol) { /* it may be stored as a number */
        return sql_prepare(rows, db, error, "%s WHERE \"%w\" IN (%Q, %Q + 0)", r->select->str,
                           r->job->data.symbol, r->only, r->only);
    }
    if (since == TIME_MIN || !r->example) {
        return sql_prepare(rows, db, error, "%s", r->select->str);
    }
    if (!sql_prepare(rows, db, error, "%s WHERE \"%w\" >= ?", r->select->str, r->job->data.time)) {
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
        if (!s || strcmp(symbol, s->symbol) != 0) {
            ok = reader_series(&s, r, symbol, error);
        }
        if (ok && s) {
            ok = reader_add(r, s, time, rows, error);
        }
    }
    sqlite3_finalize(rows);
    return ok;
}

static bool find_example(Reader *r, Error *error) {
    sqlite3_stmt *first = NULL;
    bool ok = sql_prepare(&first, r->table->db, error,
                          "SELECT \"%w\" FROM %s WHERE \"%w\" IS NOT NULL LIMIT 100",
                          r->job->data.time, r->table->from, r->job->data.time);
    Time time = 0;
    while (!r->example && sql_next(first, &ok, error)) {
        if (time_from_sql(&time, sqlite3_column_value(first, 0)) &&
            time_compares(sqlite3_column_value(first, 0))) {
            r->example = sql_copy(first, 0);
        }
    }
    sqlite3_finalize(first);
    return ok;
}

bool reader_open(Reader *r, Error *error) {
    const Job *job = r->job;
    r->last_possible = r->as_of == TIME_MAX ? (Time)clock_now() + AUCTION_LEAD : TIME_MAX;
    r->passed_over = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    r->reads_ahead = r->bars->reads_ahead;
    r->select = g_string_new("");
    sql_append(r->select, "SELECT \"%w\"", job->data.time);
    if (job->data.symbol) {
        sql_append(r->select, ", \"%w\"", job->data.symbol);
    } else {
        sql_append(r->select, ", %Q", job->data.query ? "series" : job->data.table);
    }
    for (const BarColumn *c = r->bars->columns; c < r->bars->columns + r->bars->column_count; c++) {
        bool is_made = job->data.resample > 0 && strcasecmp(c->name, REALIZED_VARIANCE) == 0;
        sql_append(r->select, ", \"%w\"", is_made ? "close" : c->name);
        r->reads_ahead |= c->known;
    }
    sql_append(r->select, " FROM %s", r->table->from);
    return find_example(r, error);
}

/* Of the bars after `limit`, the first that does not follow the one before it at the pace of an
 * intraday series; or the count. Those before it are prices that an auction has set ahead. */
static int64_t first_premature(const Bars *bars, const Series *s, Time limit) {
    int64_t row = s->count;
    while (row > 0 && bars_time(bars, s, row - 1) > limit) {
        row--;
    }
    for (; row > 1 && row < s->count; row++) {
        Time pace = bars_time(bars, s, row - 1) - bars_time(bars, s, row - 2);
        if (pace > 12 * HOUR || bars_time(bars, s, row) - bars_time(bars, s, row - 1) > pace) {
            break;
        }
    }
    return row;
}

/* They become rows ahead, which hold only the known columns. */
static void set_premature_aside(Reader *r, Series *s, int64_t most_ahead) {
    const Bars *bars = r->bars;
    int64_t first = first_premature(bars, s, r->last_possible - AUCTION_LEAD + DAY);
    if (first == s->count) {
        return;
    }
    note_premature(r, s->symbol, bars_time(bars, s, s->count - 1));
    for (int64_t row = first; row < s->count; row++) {
        for (int c = 0; c < bars->column_count; c++) {
            if (!bars->columns[c].known) {
                bars_row(bars, s, row)[c + 1] = NAN;
            }
        }
    }
    while (first > 0 && cell_is_empty(bars_cell(bars, s, first - 1, 0))) {
        first--;
    }
    s->ahead = MIN(s->count + s->ahead - first, most_ahead);
    s->count = first;
}

/* A few rows without a key are set aside; many mean that the column is misunderstood. */
static bool check_keys(const Reader *r, Error *error) {
    const Bars *bars = r->bars;
    return bars->rows_without_key * 10 <= bars->row_count ||
           error_input(error,
                       "%" PRId64 " of %" PRId64 " rows have no symbol, or a time such "
                       "as \"%s\"; data.time must be YYYY-MM-DD[ HH:MM:SS] or an epoch, which "
                       "data.query can make",
                       bars->rows_without_key, bars->row_count, r->unreadable);
}

static bool settle(Reader *r, Error *error) {
    Bars *bars = r->bars;
    int64_t most_ahead = r->reads_ahead ? r->job->horizon : 0;
    if (r->is_trial) {
        return bars_settle(bars, 0, error);
    }
    if (!check_keys(r, error) || !bars_settle(bars, most_ahead, error)) {
        return false;
    }
    for (int i = 0; r->as_of == TIME_MAX && i < bars->symbols.count; i++) {
        set_premature_aside(r, &bars->series[i], most_ahead);
    }
    if (*r->premature) {
        log_warning("bars dated in the future, such as %s, are set aside", r->premature);
    }
    return unfinished_set_today_aside(bars, r->job, (Time)clock_now(), error);
}

bool reader_close(Reader *r, bool ok, Error *error) {
    g_string_free(r->select, true);
    g_hash_table_unref(r->passed_over);
    sqlite3_value_free(r->example);
    return ok && settle(r, error);
}
