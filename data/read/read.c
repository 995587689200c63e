#include "data/read/read.h"

#include "base/log.h"
#include "base/macros.h"
#include "data/read/events.h"
#include "data/read/look_ahead.h"
#include "data/read/walk.h"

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

bool read_recent(Bars *bars, const SourceTable *table, const Job *job, Reach *reach,
                 const RowMemory *memory, Error *error) {
    Reader r = {.bars = bars, .table = table, .job = job, .as_of = reach->as_of};
    bool ok = reader_open(&r, error) && recent_read(&r, reach, memory, error);
    return reader_close(&r, ok, error) && look_ahead_check_briefly(bars, table, job, error);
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

bool read_shared(Bars *bars, const SourceTable *table, const Job *job, Time as_of, int64_t depth,
                 Error *error) {
    Reach reach = {.as_of = as_of,
                   .from = bars_oldest(bars),
                   .window = 1,
                   .depth = depth,
                   .earliest = TIME_MAX};
    for (SharedSeries *s = bars->shared; s < bars->shared + bars->shared_count; s++) {
        Reader r = {.bars = s->bars, .table = table, .job = job, .as_of = as_of, .only = s->symbol};
        bool ok = reader_open(&r, error);
        ok = ok &&
             (depth > 0 ? recent_read(&r, &reach, NULL, error) : reader_scan(&r, TIME_MIN, error));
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
    bool ok = reader_open(&r, error) && walk_is_quick(&indexed, &r, error);
    if (ok) {
        ok = indexed ? find_future_row_by_index(has, &r, error)
                     : find_future_row_by_scan(has, &r, error);
    }
    return reader_close(&r, ok, error);
}
