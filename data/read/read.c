#include "data/read/read.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"

/* SQL compares times only to the day and knows nothing of offsets, so it selects this much more. */
#define SLACK (2 * DAY)

enum { TIME_COLUMN, SYMBOL_COLUMN, FIRST_CELL };

typedef struct Reader {
    Bars *bars;
    const SourceTable *table;
    const Job *job;
    Time as_of;
    bool reads_ahead;
    Text select;
    sqlite3_value *example; /* of a time; NULL if the table is empty */
    char unreadable[64];    /* a time that could not be read */
    Time last_possible;     /* no bar can be later than this yet */
    char premature[160];    /* a bar that is */
} Reader;

static bool means_nothing(const char *text) {
    static const char *const spellings[] = {"", "-", ".", "null", "none", "nan", "n/a", "#n/a"};
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        if (strcasecmp(text, spellings[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* "none" may be a category, so in an input it is kept; but it does not make the column text. */
static bool read_text_cell(double *cell, Column *column, bool is_target, const char *text,
                           Error *error) {
    char *end = NULL;
    if (!text) {
        return error_memory(error);
    }
    bool is_blank = means_nothing(text);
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

static bool add_row(Reader *r, Series *s, Time time, sqlite3_stmt *row, Error *error) {
    Bars *bars = r->bars;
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

static bool is_wanted(Reader *r, Time time, sqlite3_stmt *row) {
    if (time > r->last_possible && !means_nothing(sql_text(row, FIRST_CELL))) {
        snprintf(r->premature, sizeof r->premature, "%.100s at %s", sql_text(row, SYMBOL_COLUMN),
                 time_brief(time).text);
    }
    return has_come(r, time) || r->reads_ahead;
}

/* Everything from about `since` on, in whatever order the table has it. */
static bool scan(Reader *r, Time since, Error *error) {
    sqlite3_stmt *rows = NULL;
    bool ok = since == TIME_MIN ? sql_prepare(&rows, r->table->db, error, "%s", r->select.data)
                                : sql_prepare(&rows, r->table->db, error, "%s WHERE \"%w\" >= ?",
                                              r->select.data, r->job->data.time);
    if (ok && since != TIME_MIN) {
        time_to_sql(rows, 1, since - SLACK, r->example);
    }
    for (Series *s = NULL; sql_next(rows, &ok, error);) {
        Time time = 0;
        if (!read_time(&time, r, rows) || !is_wanted(r, time, rows)) {
            continue;
        }
        const char *symbol = sql_text(rows, SYMBOL_COLUMN);
        if (!*symbol) {
            r->bars->rows_without_key++;
            continue;
        }
        s = s && strcmp(symbol, s->symbol) == 0 ? s : bars_series(r->bars, symbol, error);
        ok = s && add_row(r, s, time, rows, error);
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
        if (time_from_sql(&time, sqlite3_column_value(first, 0))) {
            r->example = sqlite3_value_dup(sqlite3_column_value(first, 0));
            ok = r->example || error_memory(error);
        }
    }
    sqlite3_finalize(first);
    return ok;
}

static bool reader_open(Reader *r, Error *error) {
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
        text_quoted(&r->select, r->bars->columns[c].name, '"');
        r->reads_ahead |= r->bars->columns[c].known;
    }
    text_printf(&r->select, " FROM %s", r->table->from.data);
    return text_check(&r->select, error) && find_example(r, error);
}

/* A few rows without a key are set aside; many mean that the column is misunderstood. */
static bool reader_close(Reader *r, bool ok, Error *error) {
    const Bars *bars = r->bars;
    text_free(&r->select);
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

/* A time that is no later than the newest bar's. */
static bool find_newest(Time *newest, Reader *r, Error *error) {
    sqlite3_stmt *query = NULL;
    bool ok = sql_prepare(
        &query, r->table->db, error,
        "SELECT max(\"%w\") FROM %s WHERE \"%w\" < ? AND \"%w\" NOT IN ('', 'null')",
        r->job->data.time, r->table->from.data, r->job->data.time, r->bars->columns[0].name);
    if (ok) {
        time_to_sql(query, 1, MIN(r->as_of, r->last_possible) - SLACK, r->example);
    }
    if (!sql_next(query, &ok, error) || !time_from_sql(newest, sqlite3_column_value(query, 0))) {
        *newest = TIME_MIN;
    }
    sqlite3_finalize(query);
    return ok;
}

bool read_all(Bars *bars, const SourceTable *table, const Job *job, Time as_of, Error *error) {
    Reader r = {bars, table, job, as_of};
    Time history = (Time)job->data.history;
    Time newest = TIME_MIN;
    bool ok = reader_open(&r, error) &&
              (!history || !r.example || find_newest(&newest, &r, error)) &&
              scan(&r, MAX(newest - history, TIME_MIN), error);
    return reader_close(&r, ok, error);
}

#define LEAST_SYMBOL "SELECT \"%w\" FROM %s WHERE \"%w\" %s ORDER BY 1 LIMIT 1"
#define ONE_SYMBOL "%s WHERE \"%w\" = ?1 AND \"%w\" < ?2 ORDER BY \"%w\" DESC"

static bool is_indexed(bool *indexed, Reader *r, Error *error) {
    const char *time = r->job->data.time;
    sqlite3_stmt *plan = NULL;
    bool ok = true;
    *indexed = r->job->data.symbol && r->example;
    if (*indexed) {
        ok = sql_prepare(&plan, r->table->db, error, "EXPLAIN QUERY PLAN " ONE_SYMBOL,
                         r->select.data, r->job->data.symbol, time, time);
    }
    while (*indexed && sql_next(plan, &ok, error)) {
        const char *step = sql_text(plan, 3);
        *indexed = text_starts_with(step, "SEARCH") && strstr(step, "=?") && !strstr(step, "AUTO");
    }
    sqlite3_finalize(plan);
    return ok;
}

/* How far back to read one symbol: `bars` bars from `from` back, and at least to `since`. */
typedef struct Extent {
    Time from, since;
    int64_t bars;
} Extent;

static bool read_back(Reader *r, Series *s, sqlite3_stmt *rows, Extent extent, Error *error) {
    bool ok = true;
    s->count = 0;
    for (bool started = false; sql_next(rows, &ok, error);) {
        Time time = 0;
        if (!read_time(&time, r, rows) || !is_wanted(r, time, rows)) {
            continue;
        }
        ok = add_row(r, s, time, rows, error);
        started |= ok && !cell_is_empty(bars_cell(r->bars, s, s->count - 1, 0));
        extent.bars -= started && time <= extent.from;
        if (extent.bars <= 0 && time < extent.since) {
            break;
        }
    }
    sqlite3_reset(rows);
    return ok;
}

/* A symbol's first origin, and where that origin's window starts, from rows that run backwards. */
static void find_window(Time *origin, Time *start, const Bars *bars, const Series *s, Time from) {
    int64_t row = 0;
    while (row < s->count && cell_is_empty(bars_cell(bars, s, row, 0))) {
        row++;
    }
    *origin = row < s->count ? MIN(from, bars_time(bars, s, row)) : TIME_MIN;
    *start = s->count ? bars_time(bars, s, s->count - 1) : TIME_MAX;
}

static Extent full_extent(const Reader *r, const Series *s, const Reach *reach, Time earliest) {
    Time origin = 0;
    Time start = 0;
    find_window(&origin, &start, r->bars, s, reach->from);
    return (Extent){MIN(start, earliest), origin == TIME_MIN ? TIME_MAX : origin - reach->pattern,
                    reach->depth + 1};
}

/* The start of the earliest window of any symbol that will be forecast. */
static Time earliest_window(const Bars *bars, const Reach *reach) {
    Time newest = TIME_MIN;
    Time earliest = TIME_MAX;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < bars->symbols.count; i++) {
            Time origin = 0;
            Time start = 0;
            find_window(&origin, &start, bars, &bars->series[i], reach->from);
            newest = MAX(newest, origin);
            earliest = pass && origin >= newest - reach->active ? MIN(earliest, start) : earliest;
        }
    }
    return earliest;
}

/* Steps through the index from symbol to symbol. Without `earliest` it reads only the windows. */
static bool read_symbols(Reader *r, const Reach *reach, const Time *earliest, Error *error) {
    const char *symbol = r->job->data.symbol;
    const char *time = r->job->data.time;
    const char *from = r->table->from.data;
    sqlite3_stmt *first = NULL;
    sqlite3_stmt *next = NULL;
    sqlite3_stmt *rows = NULL;
    bool ok =
        sql_prepare(&rows, r->table->db, error, ONE_SYMBOL, r->select.data, symbol, time, time) &&
        sql_prepare(&first, r->table->db, error, LEAST_SYMBOL, symbol, from, symbol, "NOTNULL") &&
        sql_prepare(&next, r->table->db, error, LEAST_SYMBOL, symbol, from, symbol, "> ?");
    if (ok) {
        time_to_sql(rows, 2, r->reads_ahead ? TIME_MAX : r->as_of + SLACK, r->example);
    }
    for (sqlite3_stmt *found = first; sql_next(found, &ok, error); found = next) {
        sqlite3_value *key = sqlite3_value_dup(sqlite3_column_value(found, 0));
        ok = (key && sqlite3_bind_value(rows, 1, key) == SQLITE_OK) || error_memory(error);
        if (ok && *sql_text(found, 0)) {
            Series *s = bars_series(r->bars, sql_text(found, 0), error);
            Extent windows = {reach->from, TIME_MAX, reach->window};
            ok = s && read_back(r, s, rows,
                                earliest ? full_extent(r, s, reach, *earliest) : windows, error);
        }
        sqlite3_reset(found);
        ok = ok && (sqlite3_bind_value(next, 1, key) == SQLITE_OK || error_memory(error));
        sqlite3_value_free(key);
    }
    sqlite3_finalize(first);
    sqlite3_finalize(next);
    sqlite3_finalize(rows);
    return ok;
}

bool read_recent(Bars *bars, const SourceTable *table, const Job *job, const Reach *reach,
                 Error *error) {
    Reader r = {bars, table, job, reach->as_of};
    bool indexed = false;
    bool ok = reader_open(&r, error) && is_indexed(&indexed, &r, error) &&
              (indexed ? read_symbols(&r, reach, NULL, error) : scan(&r, TIME_MIN, error));
    if (ok && indexed) {
        Time earliest = reach->together ? earliest_window(bars, reach) : TIME_MAX;
        ok = read_symbols(&r, reach, &earliest, error);
    }
    return reader_close(&r, ok, error);
}
