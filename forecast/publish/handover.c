#include "forecast/publish/handover.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/decimal.h"
#include "base/file.h"
#include "base/macros.h"
#include "base/sql.h"
#include "base/text.h"
#include "base/version.h"
#include "config/schedule.h"
#include "data/future.h"
#include "forecast/book/book_table.h"
#include "forecast/published.h"
#include "forecast/score/score.h"

enum { HISTORY_SHOWN = 90, HISTORY_DIGITS = 10, LATE_BARS = 8 };

typedef struct Writer {
    sqlite3 *db;
    sqlite3_stmt *forecast, *outcome, *bar, *risk;
    Time since;
    Handed *handed; /* or NULL */
    uint64_t fingerprint;
} Writer;

/* Binds the symbol, a text and the numbers, in that order, after what is bound already. */
static bool insert(sqlite3_stmt *statement, const char *symbol, const char *text,
                   const double *numbers, int count, Error *error) {
    json_t *valid = json_text(symbol);
    bool ok =
        sqlite3_bind_text(statement, 1, json_string_value(valid), -1, SQLITE_STATIC) == SQLITE_OK ||
        error_set(error, "the name %.40s is too long", symbol);
    sqlite3_bind_text(statement, 2, text, -1, SQLITE_STATIC);
    for (int i = 0; i < count; i++) {
        sqlite3_bind_double(statement, 3 + i, numbers[i]);
    }
    sql_next(statement, &ok, error);
    sqlite3_reset(statement);
    json_decref(valid);
    return ok;
}

static bool add_forecast(void *context, const Published *p, Error *error) {
    Writer *w = context;
    const char *texts[] = {p->symbol, p->origin.text, p->time.text, p->status};
    bool ok = true;
    for (int i = 0; i < COUNT_OF(texts); i++) {
        w->fingerprint = XXH3_64bits_withSeed(texts[i], strlen(texts[i]), w->fingerprint);
    }
    sqlite3_bind_text(w->forecast, 7, p->time.text, -1, SQLITE_STATIC);
    sqlite3_bind_text(w->forecast, 8, p->status, -1, SQLITE_STATIC);
    sqlite3_bind_text(w->risk, 8, p->time.text, -1, SQLITE_STATIC);
    sqlite3_bind_text(w->risk, 9, p->status, -1, SQLITE_STATIC);
    for (int i = 0; ok && p->risks && i < p->job->risk.levels.count; i++) {
        double numbers[] = {p->step, p->job->risk.levels.levels[i], p->risks[i].var, p->risks[i].es,
                            p->volatility};
        ok = insert(w->risk, p->symbol, p->origin.text, numbers, COUNT_OF(numbers), error);
    }
    for (int q = 0; ok && q < p->quantiles->count; q++) {
        sqlite3_bind_double(w->forecast, 9, p->baseline[q]);
        double numbers[] = {p->origin_value, p->step, p->quantiles->levels[q], p->values[q]};
        w->fingerprint = XXH3_64bits_withSeed(numbers, sizeof numbers, w->fingerprint);
        ok = insert(w->forecast, p->symbol, p->origin.text, numbers, COUNT_OF(numbers), error);
    }
    return ok;
}

/* Notes the outcome, and returns whether tftd has it already. */
static bool was_handed(Handed *h, const char *symbol, Time origin, const double *numbers,
                       int count) {
    if (!h) {
        return false;
    }
    uint64_t hash = XXH3_64bits_withSeed(symbol, strlen(symbol), (uint64_t)origin);
    void *key = GSIZE_TO_POINTER(XXH3_64bits_withSeed(numbers, sizeof *numbers * count, hash));
    g_hash_table_add(h->last, key);
    return h->stored && g_hash_table_contains(h->stored, key);
}

static bool add_outcomes(Writer *w, const Panel *p, const PanelSymbol *s, Error *error) {
    int64_t end = s->first + s->count;
    int64_t first = panel_row_at(p, s, w->since) - p->job->horizon - LATE_BARS;
    int64_t last_origin = origins_last(p, s, end); /* whose forecast tftd may not have yet */
    bool ok = true;
    for (int64_t row = MAX(first, s->first); ok && row < end; row++) {
        Handed *handed = row < last_origin ? w->handed : NULL;
        if (!p->bars[row].is_origin) {
            continue;
        }
        double zero = panel_zero(p, row);
        TimeText origin = time_format(p->times[row], p->fit->dates_only);
        for (int step = 1; ok && step <= p->job->horizon && row + step < end; step++) {
            double level = panel_outcome(p, row, step, end);
            if (p->job->risk.levels.count > 0 && panel_return(p, row, step, end) <= -1) {
                level = -INFINITY; /* a close at or below zero is the worst of losses */
            }
            double numbers[] = {step, panel_value(p, row, level), level - zero,
                                score_unit(p, s, row)};
            if (isnan(level - zero) ||
                was_handed(handed, s->name, p->times[row], numbers, COUNT_OF(numbers))) {
                continue;
            }
            TimeText time = time_format(p->times[row + step], p->fit->dates_only);
            sqlite3_bind_text(w->outcome, 7, time.text, -1, SQLITE_STATIC);
            ok = insert(w->outcome, s->name, origin.text, numbers, COUNT_OF(numbers), error);
        }
    }
    return ok;
}

static bool add_history(Writer *w, const Panel *p, const PanelSymbol *s, Error *error) {
    int64_t last = panel_last_row(s);
    g_autoptr(GString) bars = g_string_new("");
    for (int64_t row = MAX(last + 1 - HISTORY_SHOWN, s->first); row <= last; row++) {
        double value = panel_value(p, last, panel_latest(p, row));
        char number[DECIMAL_ROOM] = "null";
        if (isfinite(value)) {
            decimal_format(number, value, HISTORY_DIGITS);
        }
        g_string_append(bars, bars->len == 0 ? "[[\"" : "],[\"");
        g_string_append(bars, time_format(p->times[row], p->fit->dates_only).text);
        g_string_append(bars, "\",");
        g_string_append(bars, number);
    }
    g_string_append(bars, "]]");
    return insert(w->bar, s->name, bars->str, NULL, 0, error);
}

static bool open_writer(Writer *w, const char *path, Error *error) {
    return folder_remove(path, error) && sql_open(&w->db, path, true, error) &&
           sql_run(w->db, error,
                   "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                   "CREATE TABLE forecasts (symbol, origin, origin_value, step INTEGER, quantile, "
                   "value, time, status, baseline);"
                   "CREATE TABLE risk (symbol, origin, step INTEGER, level, var, es, volatility, "
                   "time, status);"
                   "CREATE TABLE outcomes (symbol, origin, step INTEGER, value, level, unit, time);"
                   "CREATE TABLE history (symbol, bars);"
                   "CREATE TABLE about (kind, target, newest, fingerprint, checksum, version, "
                   "data_fingerprint, document, next_due, interval, book_error)") &&
           sql_prepare(&w->forecast, w->db, error,
                       "INSERT INTO forecasts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)") &&
           sql_prepare(&w->risk, w->db, error,
                       "INSERT INTO risk VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)") &&
           sql_prepare(&w->outcome, w->db, error,
                       "INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?)") &&
           sql_prepare(&w->bar, w->db, error, "INSERT INTO history VALUES (?, ?)");
}

/* When the next origin of the symbols that are furthest on should be there. */
static Time next_due(const Dataset *d, const Zone *zone) {
    const Panel *p = &d->panel;
    Time due = TIME_MIN;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (p->times[panel_last_row(s)] == d->newest) {
            due = MAX(due, future_due(p, s, zone));
        }
    }
    return due;
}

static bool add_about(const Writer *w, const Model *model, const Books *books, Error *error) {
    const Dataset *d = &books->stream.data;
    json_t *book_error =
        json_text(books->failure.kind == ERROR_NONE ? NULL : books->failure.message);
    const Job *job = &model->job;
    char *document =
        json_dumps(job->document, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    Zone zone = {0};
    bool ok = zone_load(&zone, schedule_zone_name(job), error);
    ok = ok &&
         sql_run(w->db, error,
                 "INSERT INTO about VALUES (%Q, %Q, %Q, %Q, %Q, %Q, %Q, %Q, %lld, %lld, %Q)",
                 target_kind_names[job->target.kind], job->target.column ? job->target.column : "",
                 time_format(d->newest, model->fit.dates_only).text,
                 text_of_hash(w->fingerprint).text, model->checksum, TFTD_VERSION,
                 text_of_hash(d->fingerprint).text, document, (long long)next_due(d, &zone),
                 (long long)model->fit.interval, json_string_value(book_error));
    json_decref(book_error);
    zone_free(&zone);
    free(document);
    return ok;
}

/* tftd has stored the last handover if it now asks for what follows that. */
static void begin_handing(Handed *h, Time since, Time newest) {
    if (h->last && h->newest == since) {
        g_clear_pointer(&h->stored, g_hash_table_unref);
        h->stored = g_steal_pointer(&h->last);
    }
    g_clear_pointer(&h->last, g_hash_table_unref);
    h->last = g_hash_table_new(NULL, NULL);
    h->newest = newest;
}

void handed_free(Handed *handed) {
    g_clear_pointer(&handed->stored, g_hash_table_unref);
    g_clear_pointer(&handed->last, g_hash_table_unref);
}

bool handover_write(const char *path, Books *books, Time since, Handed *handed, Error *error) {
    Writer w = {.since = since};
    if (handed && !books->desk) { /* a book is scored on its holdings' outcomes together */
        w.handed = handed;
        begin_handing(handed, since, books->stream.data.newest);
    }
    Publisher publisher = {.sink = add_forecast, .context = &w};
    const Panel *panel = &books->stream.data.panel;
    bool ok = open_writer(&w, path, error);
    ok = ok && books_forecast(books, publisher_add, &publisher, error);
    ok = ok && book_table_write(&w.fingerprint, w.db, books, error);
    for (const PanelSymbol *s = panel->symbols; ok && s < panel->symbols + panel->symbol_count;
         s++) {
        ok = add_outcomes(&w, panel, s, error) && add_history(&w, panel, s, error);
    }
    ok = ok && add_about(&w, books->stream.model, books, error) && sql_run(w.db, error, "COMMIT");
    sqlite3_finalize(w.risk);
    sqlite3_finalize(w.forecast);
    sqlite3_finalize(w.outcome);
    sqlite3_finalize(w.bar);
    sqlite3_close(w.db);
    return ok;
}
