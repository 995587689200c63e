/* Each symbol is read from its latest row back, so here its rows run backwards. */
#include "data/read/recent.h"

#include "base/macros.h"
#include "data/read/choice.h"
#include "data/read/resample.h"
#include "data/read/walk.h"

/* What is read again although it is in memory, to find revisions: so many rows in all, and at
 * least so many of each symbol. */
enum { REREAD_ROWS = 1 << 13, LEAST_REREAD = 16 };

typedef struct Recent {
    Reader *reader;
    Reach *reach;
    const RowMemory *memory; /* or NULL */
} Recent;

/* How far back one symbol is still to be read: `bars` bars from `from` back, and to `since`. */
typedef struct Extent {
    Time from, since;
    int64_t bars;
    int64_t rows; /* that have been met, from the last that has a target on */
    Time stamp;   /* of the bar that the last of those belongs to */
} Extent;

/* Takes in one more row, and returns whether that completes the extent. */
static bool extend(Extent *e, const Recent *t, const double *row) {
    Time span = (Time)t->reader->job->data.resample;
    Time time = (Time)row[0];
    Time stamp = span > 0 ? resample_start(span, t->reach->zone, time) : time;
    if (e->rows > 0 || !cell_is_empty(row[1])) {
        e->bars -= stamp <= e->from && (e->rows == 0 || stamp != e->stamp);
        e->stamp = stamp;
        e->rows++;
    }
    return e->bars <= 0 && time < e->since;
}

/* Goes on from the row before `at`. False, with nothing changed, if the memory ends too soon. */
static bool recollect(Recent *t, Series *s, const Series *kept, int64_t at, Extent extent) {
    Bars *bars = t->reader->bars;
    int64_t first = at;
    bool is_complete = false;
    while (first > 0 && !is_complete) {
        is_complete = extend(&extent, t, bars_row(bars, kept, --first));
    }
    if (!is_complete && kept->is_cut) {
        return false;
    }
    bars_reserve(bars, s, s->count + at - first);
    for (int64_t row = at - 1; row >= first; row--) {
        const double *from = bars_row(bars, kept, row);
        double *to = bars_row(bars, s, s->count++);
        for (int c = 0; c <= bars->column_count; c++) {
            to[c] = from[c];
        }
    }
    bars->row_count += at - first;
    s->is_cut = is_complete;
    return true;
}

static bool read_back(Recent *t, Series *s, sqlite3_stmt *rows, Extent extent, Error *error) {
    Reader *r = t->reader;
    const Series *kept = t->memory ? row_memory_series(t->memory, s->symbol) : NULL;
    int reread = kept ? MAX(REREAD_ROWS / t->memory->bars.symbols.count, LEAST_REREAD) : 0;
    bool ok = true;
    s->count = 0;
    s->is_cut = false;
    while (!s->is_cut && sql_next(rows, &ok, error)) {
        Time time = 0;
        if (!reader_wants(&time, r, rows)) {
            continue;
        }
        r->respelled |= strcmp(sql_text(rows, SYMBOL_COLUMN), s->symbol) != 0;
        if (!reader_add(r, s, time, rows, error)) {
            return false;
        }
        const double *row = bars_row(r->bars, s, s->count - 1);
        s->is_cut = extend(&extent, t, row);
        if (s->is_cut || !kept || extent.rows < reread) {
            continue;
        }
        int64_t at = row_memory_find(t->memory, kept, row);
        if (at >= 0 && recollect(t, s, kept, at, extent)) {
            break;
        }
        if (at >= 0) {
            kept = NULL;
        }
    }
    return ok;
}

/* The row that completes an extent; or the count, if none does. */
static int64_t find_end(const Recent *t, const Series *s, Extent extent) {
    int64_t row = 0;
    while (row < s->count && !extend(&extent, t, bars_row(t->reader->bars, s, row))) {
        row++;
    }
    return row;
}

/* The time of the bar that is so many back from `from`; or of the first. TIME_MIN if none. */
static Time time_back(const Recent *t, const Series *s, Time from, int64_t bars) {
    int64_t row = find_end(t, s, (Extent){.from = from, .since = TIME_MAX, .bars = bars});
    return s->count > 0 ? bars_time(t->reader->bars, s, MIN(row, s->count - 1)) : TIME_MIN;
}

static Time last_bar(const Recent *t, const Series *s) {
    return time_back(t, s, TIME_MAX, 1);
}

static Time window_start(const Recent *t, const Series *s) {
    return time_back(t, s, t->reach->from, t->reach->window);
}

static Time earliest_window(const Recent *t) {
    const Bars *bars = t->reader->bars;
    const Series *end = bars->series + bars->symbols.count;
    Time newest = TIME_MIN;
    Time earliest = TIME_MAX;
    for (const Series *s = bars->series; s < end; s++) {
        newest = MAX(newest, last_bar(t, s));
    }
    for (const Series *s = bars->series; s < end; s++) {
        if (s->count > 0 && last_bar(t, s) >= MIN(t->reach->from, newest) - t->reach->active) {
            earliest = MIN(earliest, window_start(t, s));
        }
    }
    return earliest;
}

typedef bool Pass(Recent *t, Series *s, sqlite3_stmt *rows, Error *error);

/* What a symbol needs for itself. */
static bool read_own(Recent *t, Series *s, sqlite3_stmt *rows, Error *error) {
    const Reach *reach = t->reach;
    Extent extent = {.from = reach->from,
                     .since = choice_is_in_basket(t->reader->job, s->symbol) ? TIME_MIN : TIME_MAX,
                     .bars = reach->window + reach->depth};
    return read_back(t, s, rows, extent, error);
}

/* And again, if its pattern or the other symbols need more of it. */
static bool read_more(Recent *t, Series *s, sqlite3_stmt *rows, Error *error) {
    if (!s->is_cut) {
        return true;
    }
    Time start = window_start(t, s);
    Extent extent = {.from = MIN(start, t->reach->earliest),
                     .since = start - t->reach->pattern,
                     .bars = t->reach->depth + 1};
    return find_end(t, s, extent) < s->count || read_back(t, s, rows, extent, error);
}

static bool read_symbols(Recent *t, Pass *pass, Error *error) {
    Reader *r = t->reader;
    SymbolWalk walk;
    bool ok = walk_open(&walk, r, r->reads_ahead ? TIME_MAX : r->as_of + SLACK, error);
    for (const char *symbol = NULL; (symbol = walk_next(&walk, &ok, error));) {
        Series *s = NULL;
        ok = !*symbol || reader_series(&s, r, symbol, error);
        if (ok && s) {
            ok = pass(t, s, walk.rows, error);
        }
    }
    walk_close(&walk);
    return ok;
}

static bool read_indexed(Recent *t, Error *error) {
    if (!read_symbols(t, read_own, error)) {
        return false;
    }
    Time earliest = earliest_window(t);
    t->reach->earliest = MIN(t->reach->earliest, earliest);
    return read_symbols(t, read_more, error);
}

/* Any row of a query or a view may change with any commit, so those are never remembered. */
bool recent_read(Reader *r, Reach *reach, const RowMemory *memory, Error *error) {
    Bars *bars = r->bars;
    Recent t = {.reader = r, .reach = reach};
    if (memory && !r->table->is_computed && row_memory_lend(memory, bars)) {
        t.memory = memory;
    }
    bool indexed = false;
    if (!walk_is_quick(&indexed, r, error) || (indexed && !read_indexed(&t, error))) {
        return false;
    }
    if (indexed && !r->respelled) {
        return true;
    }
    for (int i = 0; i < bars->symbols.count; i++) {
        bars->series[i].count = 0;
        bars->series[i].is_cut = false;
    }
    reach->earliest = TIME_MIN;
    return reader_scan(r, TIME_MIN, error);
}
