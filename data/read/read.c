#include "data/read/read.h"

#include "base/log.h"
#include "base/macros.h"
#include "data/read/events.h"
#include "data/read/look_ahead.h"
#include "data/read/reader.h"

/* A time that is no later than the newest bar's. */
static bool find_newest(Time *newest, Reader *r, Error *error) {
    sqlite3_stmt *query = NULL;
    bool ok =
        sql_prepare(&query, r->table->db, error,
                    "SELECT max(\"%w\") FROM %s WHERE \"%w\" < ? AND \"%w\" NOT IN ('', 'null')",
                    r->job->data.time, r->table->from, r->job->data.time, r->bars->columns[0].name);
    if (ok) {
        time_to_sql(query, 1, MIN(r->as_of, r->last_possible) - SLACK, r->example);
    }
    if (!sql_next(query, &ok, error) || !time_from_sql(newest, sqlite3_column_value(query, 0))) {
        *newest = TIME_MIN;
    }
    sqlite3_finalize(query);
    return ok;
}

bool read_all(Bars *bars, const SourceTable *table, const Job *job, Time as_of, Time history,
              Error *error) {
    Reader r = {.bars = bars, .table = table, .job = job, .as_of = as_of};
    Time newest = TIME_MIN;
    bool ok = reader_open(&r, error);
    if (ok && history && r.example) {
        ok = find_newest(&newest, &r, error);
    }
    ok = ok && reader_scan(&r, MAX(newest - history, TIME_MIN), error);
    return reader_close(&r, ok, error) && look_ahead_check(bars, table, job, error);
}

static bool read_events(Bars *bars, const SourceTable *table, const Job *job, Error *error) {
    for (int i = 0; i < bars->events_count; i++) {
        Events *events = bars->events[i];
        bool is_of_use = false;
        if (!events_read(events, table, job, events->table, events->column, TIME_MAX, error)) {
            return false;
        }
        for (int s = 0; s < bars->symbols.count && !is_of_use; s++) {
            is_of_use = events_concern(events, bars->series[s].symbol);
        }
        if (!is_of_use) {
            log_warning("the table %s has no %s for any of the job's symbols", events->table,
                        events->column);
        }
    }
    return true;
}

bool read_shared(Bars *bars, const SourceTable *table, const Job *job, Time as_of, Error *error) {
    for (SharedSeries *s = bars->shared; s < bars->shared + bars->shared_count; s++) {
        Reader r = {.bars = s->bars, .table = table, .job = job, .as_of = as_of, .only = s->symbol};
        bool ok = reader_open(&r, error) && reader_scan(&r, TIME_MIN, error);
        if (!reader_close(&r, ok, error) || !look_ahead_check_shared(bars, s, table, job, error)) {
            return false;
        }
        if (bars_newest(s->bars) == TIME_MIN) {
            return error_input(error,
                               "%s has no %s of the symbol %s, which is an input; import it, "
                               "or remove it from observed",
                               text_string(&table->name), s->bars->columns[0].name, s->symbol);
        }
    }
    return read_events(bars, table, job, error);
}

#define LEAST_SYMBOL "SELECT \"%w\" FROM %s WHERE \"%w\" %s ORDER BY 1 LIMIT 1"
#define ONE_SYMBOL "%s WHERE \"%w\" = ?1 AND \"%w\" < ?2 ORDER BY \"%w\" DESC"

enum { FEW_INSTRUCTIONS = 20000 };

static int give_up(void *context) {
    (void)context;
    return 1;
}

/* Whether the statement reaches its first row at once, with no scan, sort or index of its own. If
 * it cannot even run, a full read will say why. */
static bool seeks(sqlite3_stmt *statement) {
    sqlite3 *db = sqlite3_db_handle(statement);
    sqlite3_progress_handler(db, FEW_INSTRUCTIONS, give_up, NULL);
    int status = sqlite3_step(statement);
    sqlite3_progress_handler(db, 0, NULL, NULL);
    return status == SQLITE_ROW &&
           sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_FULLSCAN_STEP, false) == 0 &&
           sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_SORT, false) == 0 &&
           sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_AUTOINDEX, false) == 0;
}

/* Tries the two queries that a bounded read is made of, on the first symbol. */
static bool is_indexed(bool *indexed, Reader *r, Error *error) {
    const char *symbol = r->job->data.symbol;
    const char *time = r->job->data.time;
    const char *from = r->table->from;
    sqlite3_stmt *first = NULL;
    sqlite3_stmt *rows = NULL;
    *indexed = false;
    if (!symbol || !r->example) {
        return true;
    }
    bool ok =
        sql_prepare(&first, r->table->db, error, LEAST_SYMBOL, symbol, from, symbol, "NOTNULL") &&
        sql_prepare(&rows, r->table->db, error, ONE_SYMBOL, r->select->str, symbol, time, time);
    if (ok && seeks(first)) {
        sqlite3_bind_value(rows, 1, sqlite3_column_value(first, 0));
        time_to_sql(rows, 2, TIME_MAX, r->example);
        *indexed = seeks(rows);
    }
    sqlite3_finalize(first);
    sqlite3_finalize(rows);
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
        if (!reader_wants(&time, r, rows)) {
            continue;
        }
        r->respelled |= strcmp(sql_text(rows, SYMBOL_COLUMN), s->symbol) != 0;
        ok = reader_add(r, s, time, rows, error);
        started |= ok && !cell_is_empty(bars_cell(r->bars, s, s->count - 1, 0));
        extent.bars -= started && time <= extent.from;
        if (extent.bars <= 0 && time < extent.since) {
            break;
        }
    }
    sqlite3_reset(rows);
    return ok;
}

/* The row, among rows that run backwards, that is so many bars back from `from`; or their count. */
static int64_t count_back(const Bars *bars, const Series *s, Time from, int64_t count) {
    int64_t row = 0;
    while (row < s->count &&
           (cell_is_empty(bars_cell(bars, s, row, 0)) || bars_time(bars, s, row) > from)) {
        row++;
    }
    return MIN(row + count - 1, s->count);
}

/* A symbol's first origin, and where that origin's window starts. */
static void find_window(Time *origin, Time *start, const Bars *bars, const Series *s,
                        const Reach *reach) {
    int64_t last = count_back(bars, s, TIME_MAX, 1);
    int64_t first = MIN(count_back(bars, s, reach->from, reach->window), s->count - 1);
    *origin = last < s->count ? MIN(reach->from, bars_time(bars, s, last)) : TIME_MIN;
    *start = s->count ? bars_time(bars, s, first) : TIME_MAX;
}

static bool has_extent(const Bars *bars, const Series *s, Extent extent) {
    return count_back(bars, s, extent.from, extent.bars) < s->count &&
           bars_time(bars, s, s->count - 1) < extent.since;
}

static Extent full_extent(const Reader *r, const Series *s, const Reach *reach, Time earliest) {
    Time origin = 0;
    Time start = 0;
    find_window(&origin, &start, r->bars, s, reach);
    return (Extent){MIN(start, earliest), origin == TIME_MIN ? TIME_MAX : start - reach->pattern,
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
            find_window(&origin, &start, bars, &bars->series[i], reach);
            newest = MAX(newest, origin);
            if (pass > 0 && origin >= newest - reach->active) {
                earliest = MIN(earliest, start);
            }
        }
    }
    return earliest;
}

static bool bind_symbol(sqlite3_stmt *statement, sqlite3_value *symbol, Error *error) {
    return sqlite3_bind_value(statement, 1, symbol) == SQLITE_OK ||
           sql_fail(sqlite3_db_handle(statement), error);
}

/* Steps through the index from symbol to symbol. */
typedef struct SymbolWalk {
    sqlite3_stmt *first, *next;
    sqlite3_stmt *rows; /* of the symbol in hand, from the latest back */
    sqlite3_value *symbol;
} SymbolWalk;

static bool walk_open(SymbolWalk *w, const Reader *r, Time until, Error *error) {
    const char *symbol = r->job->data.symbol;
    const char *time = r->job->data.time;
    const char *from = r->table->from;
    sqlite3 *db = r->table->db;
    *w = (SymbolWalk){0};
    if (!sql_prepare(&w->rows, db, error, ONE_SYMBOL, r->select->str, symbol, time, time) ||
        !sql_prepare(&w->first, db, error, LEAST_SYMBOL, symbol, from, symbol, "NOTNULL") ||
        !sql_prepare(&w->next, db, error, LEAST_SYMBOL, symbol, from, symbol, "> ?")) {
        return false;
    }
    time_to_sql(w->rows, 2, until, r->example);
    return true;
}

/* The next symbol's name, or NULL. `*ok` is as for sql_next(). */
static const char *walk_next(SymbolWalk *w, bool *ok, Error *error) {
    sqlite3_stmt *found = w->symbol ? w->next : w->first;
    sqlite3_reset(w->rows);
    sqlite3_reset(found);
    if (w->symbol) {
        *ok = *ok && bind_symbol(found, w->symbol, error);
    }
    if (!sql_next(found, ok, error)) {
        return NULL;
    }
    sqlite3_value_free(w->symbol);
    w->symbol = sql_copy(found, 0);
    *ok = bind_symbol(w->rows, w->symbol, error);
    return *ok ? sql_text(found, 0) : NULL;
}

static void walk_close(SymbolWalk *w) {
    sqlite3_finalize(w->first);
    sqlite3_finalize(w->next);
    sqlite3_finalize(w->rows);
    sqlite3_value_free(w->symbol);
}

/* First what each symbol needs for itself; and then, with `earliest`, any that need more. */
static bool read_symbols(Reader *r, const Reach *reach, const Time *earliest, Error *error) {
    SymbolWalk walk;
    bool ok = walk_open(&walk, r, r->reads_ahead ? TIME_MAX : r->as_of + SLACK, error);
    for (const char *symbol = NULL; (symbol = walk_next(&walk, &ok, error));) {
        Series *s = NULL;
        ok = !*symbol || reader_series(&s, r, symbol, error);
        if (!ok || !s) {
            continue;
        }
        Extent extent = {
            .from = reach->from, .since = TIME_MAX, .bars = reach->window + reach->depth};
        if (earliest) {
            extent = full_extent(r, s, reach, *earliest);
        }
        if (!earliest || !has_extent(r->bars, s, extent)) {
            ok = read_back(r, s, walk.rows, extent, error);
        }
    }
    walk_close(&walk);
    return ok;
}

bool read_recent(Bars *bars, const SourceTable *table, const Job *job, const Reach *reach,
                 Error *error) {
    Reader r = {.bars = bars, .table = table, .job = job, .as_of = reach->as_of};
    bool indexed = false;
    bool ok = reader_open(&r, error) && is_indexed(&indexed, &r, error);
    if (ok && indexed) {
        ok = read_symbols(&r, reach, NULL, error);
        Time earliest = reach->together ? earliest_window(bars, reach) : TIME_MAX;
        ok = ok && read_symbols(&r, reach, &earliest, error);
    }
    if (ok && (!indexed || r.respelled)) {
        for (int i = 0; i < bars->symbols.count; i++) {
            bars->series[i].count = 0;
        }
        ok = reader_scan(&r, TIME_MIN, error);
    }
    return reader_close(&r, ok, error) && look_ahead_check_briefly(bars, table, job, error);
}

static bool find_future_row_by_index(bool *has, const Reader *r, Error *error) {
    SymbolWalk walk;
    bool ok = walk_open(&walk, r, TIME_MAX, error);
    while (!*has && walk_next(&walk, &ok, error)) {
        *has = sql_next(walk.rows, &ok, error) && !*sql_text(walk.rows, FIRST_CELL);
    }
    walk_close(&walk);
    return ok;
}

/* Most tables have no empty target at all, which one scan shows with no sort. */
static bool find_future_row_by_scan(bool *has, const Reader *r, Error *error) {
    const char *target = r->bars->columns[0].name;
    const char *from = r->table->from;
    g_autofree char *empty = NULL;
    g_autofree char *last = NULL;
    g_autoptr(GString) groups = g_string_new("");
    if (r->job->data.symbol) {
        sql_append(groups, "GROUP BY \"%w\"", r->job->data.symbol);
    }
    bool ok = sql_ask(&empty, r->table->db, error, "SELECT 1 FROM %s WHERE ifnull(\"%w\", '') = ''",
                      from, target);
    if (ok && empty) {
        ok = sql_ask(&last, r->table->db, error,
                     "SELECT 1 FROM (SELECT \"%w\" AS target, max(\"%w\") FROM %s %s) "
                     "WHERE ifnull(target, '') = ''",
                     target, r->job->data.time, from, groups->str);
    }
    *has = last != NULL;
    return ok;
}

bool read_has_future_rows(bool *has, const SourceTable *table, const Job *job, Error *error) {
    g_autofree Bars *bars = g_new0(Bars, 1);
    Reader r = {.bars = bars, .table = table, .job = job, .as_of = TIME_MAX, .is_trial = true};
    bool indexed = false;
    bars_want(bars, job->target.column ? job->target.column : "high", false);
    *has = false;
    bool ok = reader_open(&r, error) && is_indexed(&indexed, &r, error);
    if (ok) {
        ok = indexed ? find_future_row_by_index(has, &r, error)
                     : find_future_row_by_scan(has, &r, error);
    }
    return reader_close(&r, ok, error);
}
