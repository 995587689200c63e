#include "data/read/look_ahead.h"

#include "base/log.h"
#include "base/macros.h"
#include "data/read/reader.h"
#include "data/read/upstream.h"

enum { CUTS = 4, BRIEF_CUTS = 2, COMPARED_BARS = 256 /* before each cut */ };

#define TOLERANCE 1e-9 /* another plan may add in another order */

typedef struct Experiment {
    const Bars *bars;
    const SourceTable *table;
    const Job *job;
    Upstream upstream;
    const char *only; /* the one symbol to try, or NULL */
    Time since, cut;  /* the bars between these are compared */
    bool failed;      /* the query does not work on stand-ins for its tables */
} Experiment;

/* The first bar of a series that another reading changed. */
typedef struct Change {
    int64_t row; /* or -1 */
    int column;  /* the first that differs; 0 is the target */
    bool is_gone;
} Change;

/* Fills `again`, which starts as {0}, with the same columns as the bars. */
static bool read_again(Bars *again, Experiment *e, const char *only, Time cut, LaterRows later,
                       Error *error) {
    SourceTable table = *e->table;
    for (int c = 0; c < e->bars->column_count; c++) {
        bars_want(again, e->bars->columns[c].name, e->bars->columns[c].known);
    }
    if (!sql_run(table.db, error, "SAVEPOINT experiment") ||
        !upstream_cut(&table.from, &e->upstream, e->table, cut, later, error)) {
        return false;
    }
    bool ok = true;
    if (table.from) {
        Reader r = {.bars = again,
                    .table = &table,
                    .job = e->job,
                    .as_of = TIME_MAX,
                    .only = only,
                    .is_trial = true};
        ok = reader_open(&r, error) && reader_scan(&r, e->since, error);
        ok = reader_close(&r, ok, error);
        g_free(table.from);
    } else {
        e->failed = true;
    }
    return ok && sql_run(table.db, error, "ROLLBACK TO experiment; RELEASE experiment");
}

static void discard(Bars *bars) {
    bars_free(bars);
    g_free(bars);
}

static const Input *listed(const Job *job, Role role, const char *column) {
    const Inputs *inputs = &job->inputs[role];
    for (const Input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (!input->symbol && !input->table && strcasecmp(input->column, column) == 0) {
            return input;
        }
    }
    return NULL;
}

/* Whether only the column's ratios are used, so that a common factor tells nothing. */
static bool is_scale_free(const Experiment *e, int column) {
    static const char *const fields[] = {"open",      "high",   "low", "close",
                                         "adj_close", "volume", NULL};
    const char *name = e->bars->columns[column].name;
    const char *adjusted = e->job->target.adjusted;
    const Input *input = listed(e->job, ROLE_OBSERVED, name);
    if (input) {
        return input->transform >= TRANSFORM_LOG_DIFF;
    }
    return column == 0 || (adjusted && strcasecmp(name, adjusted) == 0) ||
           g_strv_contains(fields, name);
}

static const char *text_of(const Bars *bars, int column, double cell) {
    return cell_text(cell) < 0 ? NULL : bars->columns[column].texts.items[cell_text(cell)];
}

/* `*factor` is what the column's numbers may differ by; NaN lets the first pair set it. */
static bool is_same(double *factor, const Bars *bars, const Bars *again, int column, double cell,
                    double other) {
    if (isnan(cell) || isnan(other)) {
        return isnan(cell) && isnan(other) &&
               g_strcmp0(text_of(bars, column, cell), text_of(again, column, other)) == 0;
    }
    if (isnan(*factor) && cell * other > 0) {
        *factor = other / cell;
    }
    double expected = isnan(*factor) ? cell : cell * *factor;
    return fabs(other - expected) <= TOLERANCE * MAX(fabs(expected), TOLERANCE);
}

static Series series_in(const Bars *bars, const char *symbol) {
    int index = names_find(&bars->symbols, symbol);
    return index < 0 ? (Series){0} : bars->series[index];
}

/* Among the bars that `e->since` leaves, and that are followed by one at or before `until`. */
static Change first_change(const Experiment *e, const Series *s, const Bars *again, Time until) {
    const Bars *bars = e->bars;
    const Series other = series_in(again, s->symbol);
    double factors[MAX_COLUMNS];
    bool exempt[MAX_COLUMNS];
    for (int c = 0; c < bars->column_count; c++) {
        factors[c] = is_scale_free(e, c) ? NAN : 1;
        exempt[c] = bars->columns[c].known || listed(e->job, ROLE_KNOWN, bars->columns[c].name);
    }
    for (int64_t i = 0, j = 0; i + 1 < s->count && bars_time(bars, s, i + 1) <= until; i++) {
        Time time = bars_time(bars, s, i);
        if (time < e->since || cell_is_empty(bars_cell(bars, s, i, 0))) {
            continue;
        }
        while (j < other.count && bars_time(again, &other, j) < time) {
            j++;
        }
        if (j == other.count || bars_time(again, &other, j) != time) {
            return (Change){.row = i, .is_gone = true};
        }
        for (int c = 0; c < bars->column_count; c++) {
            if (!exempt[c] && !is_same(&factors[c], bars, again, c, bars_cell(bars, s, i, c),
                                       bars_cell(again, &other, j, c))) {
                return (Change){.row = i, .column = c};
            }
        }
    }
    return (Change){.row = -1};
}

static bool refuse(const Experiment *e, const Series *s, Change change, Error *error) {
    return error_input(error,
                       "%s looks ahead: %s of %s at %s depends on later rows; compute it from "
                       "earlier rows only, or list it under known if it is known in advance",
                       text_string(&e->table->name), e->bars->columns[change.column].name,
                       s->symbol, time_brief(bars_time(e->bars, s, change.row)).text);
}

/* A bar that changed may only have been unfinished, as is a day that ends after midnight. It was
 * not, if the rows at the cut are enough to bring a later bar. */
static bool check_unfinished(Experiment *e, const Series *s, Change change, Error *error) {
    Bars *again = g_new0(Bars, 1);
    bool ok = read_again(again, e, s->symbol, e->cut + 1, LATER_ROWS_HIDDEN, error);
    bool is_followed = bars_newest(again) > bars_time(e->bars, s, change.row);
    discard(again);
    return ok && (!is_followed || refuse(e, s, change, error));
}

/* A bar that is gone or unfinished may only bear another stamp than its rows do. Then other numbers
 * in the later rows change no input before they change the target. */
static bool check_restamped(Experiment *e, const Series *s, Error *error) {
    Bars *again = g_new0(Bars, 1);
    bool ok = read_again(again, e, s->symbol, e->cut, LATER_ROWS_ALTERED, error);
    Change change = first_change(e, s, again, e->cut);
    discard(again);
    return ok && (change.column == 0 || refuse(e, s, change, error));
}

/* Each suspicion costs further readings, so only the first of each sort is followed up. */
static bool try_cut(Experiment *e, Error *error) {
    Bars *again = g_new0(Bars, 1);
    bool ok = read_again(again, e, e->only, e->cut, LATER_ROWS_HIDDEN, error);
    bool tried[2] = {false, false};
    for (int i = 0; ok && !e->failed && i < e->bars->symbols.count; i++) {
        const Series *s = &e->bars->series[i];
        if (e->only && strcmp(s->symbol, e->only) != 0) {
            continue;
        }
        Change change = first_change(e, s, again, e->cut);
        if (change.row < 0 || tried[change.is_gone]) {
            continue;
        }
        tried[change.is_gone] = true;
        if (!change.is_gone) {
            ok = check_unfinished(e, s, change, error);
        }
        ok = ok && check_restamped(e, s, error);
    }
    discard(again);
    return ok;
}

static const Series *longest_series(const Bars *bars) {
    const Series *longest = bars->series;
    for (int i = 1; i < bars->symbols.count; i++) {
        if (bars->series[i].count > longest->count) {
            longest = &bars->series[i];
        }
    }
    return longest;
}

static bool try_cuts(Experiment *e, const Series *s, int cuts, Error *error) {
    for (int i = 0; i < cuts && !e->failed; i++) {
        /* Unevenly, so that they do not all fall on one day of the week or hour of the day. */
        int64_t row = s->count - 1 - i * (s->count / cuts) - i * i;
        if (row < 1) {
            break;
        }
        e->cut = bars_time(e->bars, s, row);
        e->since = bars_time(e->bars, s, MAX(row - COMPARED_BARS, 0));
        if (!try_cut(e, error)) {
            return false;
        }
    }
    return true;
}

static bool check(const Bars *bars, const SourceTable *table, const Job *job, bool briefly,
                  Error *error) {
    Experiment e = {.bars = bars, .table = table, .job = job};
    if (!table->is_computed || bars->symbols.count == 0) {
        return true;
    }
    const Series *longest = longest_series(bars);
    if (briefly) {
        e.only = longest->symbol;
    }
    bool ok = upstream_find(&e.upstream, table, job, error);
    e.failed = e.upstream.timed->len == 0 || e.upstream.is_random;
    ok = ok && try_cuts(&e, longest, briefly ? BRIEF_CUTS : CUTS, error);
    if (ok && e.failed && e.upstream.aggregates) {
        log_warning("%s cannot be tested for looking ahead, since it %s; see that no row depends "
                    "on a later one",
                    text_string(&table->name),
                    e.upstream.is_random ? "calls random()" : "cannot be cut off at a time");
    }
    upstream_free(&e.upstream);
    return ok;
}

bool look_ahead_check(const Bars *bars, const SourceTable *table, const Job *job, Error *error) {
    return check(bars, table, job, false, error);
}

bool look_ahead_check_briefly(const Bars *bars, const SourceTable *table, const Job *job,
                              Error *error) {
    return check(bars, table, job, true, error);
}

/* On its own, a column of later values is like one with other stamps. Beside the target it is not.
 */
bool look_ahead_check_shared(const Bars *bars, const SharedSeries *shared, const SourceTable *table,
                             const Job *job, Error *error) {
    if (!table->is_computed) {
        return true;
    }
    Bars *pair = g_new0(Bars, 1);
    bars_want(pair, bars->columns[0].name, false);
    bars_want(pair, shared->bars->columns[0].name, false);
    Reader r = {.bars = pair,
                .table = table,
                .job = job,
                .as_of = bars_newest(shared->bars),
                .only = shared->symbol,
                .is_trial = true};
    bool ok = reader_open(&r, error) && reader_scan(&r, TIME_MIN, error);
    ok = reader_close(&r, ok, error) &&
         check(bars_newest(pair) == TIME_MIN ? shared->bars : pair, table, job, true, error);
    discard(pair);
    return ok;
}
