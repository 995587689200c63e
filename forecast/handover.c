#include "forecast/handover.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/sql.h"
#include "base/text.h"
#include "base/version.h"
#include "config/schedule.h"
#include "data/future.h"
#include "forecast/book/book_table.h"
#include "forecast/bookmark.h"
#include "forecast/published.h"
#include "forecast/score/score.h"

enum { HISTORY_SHOWN = 90, LATE_BARS = 8 };

typedef struct Writer {
    sqlite3 *db;
    sqlite3_stmt *forecast, *outcome, *bar, *risk;
    Time since;
    uint64_t fingerprint;
} Writer;

/* Binds the symbol, a time and the numbers, in that order, after what is bound already. */
static bool insert(sqlite3_stmt *statement, const char *symbol, const char *time,
                   const double *numbers, int count, Error *error) {
    json_t *valid = json_text(symbol);
    bool ok =
        sqlite3_bind_text(statement, 1, json_string_value(valid), -1, SQLITE_STATIC) == SQLITE_OK ||
        error_set(error, "the name %.40s is too long", symbol);
    sqlite3_bind_text(statement, 2, time, -1, SQLITE_STATIC);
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

static bool add_outcomes(Writer *w, const Panel *p, const PanelSymbol *s, Error *error) {
    int64_t end = s->first + s->count;
    int64_t first = panel_row_at(p, s, w->since) - p->job->horizon - LATE_BARS;
    bool ok = true;
    for (int64_t row = MAX(first, s->first); ok && row < end; row++) {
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
            TimeText time = time_format(p->times[row + step], p->fit->dates_only);
            sqlite3_bind_text(w->outcome, 7, time.text, -1, SQLITE_STATIC);
            ok = isnan(level - zero) ||
                 insert(w->outcome, s->name, origin.text, numbers, COUNT_OF(numbers), error);
        }
    }
    return ok;
}

static bool add_history(Writer *w, const Panel *p, const PanelSymbol *s, Error *error) {
    int64_t last = panel_last_row(s);
    bool ok = true;
    for (int64_t row = MAX(last + 1 - HISTORY_SHOWN, s->first); ok && row <= last; row++) {
        double value = panel_value(p, last, panel_latest(p, row));
        ok = insert(w->bar, s->name, time_format(p->times[row], p->fit->dates_only).text, &value, 1,
                    error);
    }
    return ok;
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
                   "CREATE TABLE history (symbol, time, value);"
                   "CREATE TABLE about (kind, target, newest, fingerprint, checksum, version, "
                   "data_fingerprint, document, next_due, interval, book_error)") &&
           sql_prepare(&w->forecast, w->db, error,
                       "INSERT INTO forecasts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)") &&
           sql_prepare(&w->risk, w->db, error,
                       "INSERT INTO risk VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)") &&
           sql_prepare(&w->outcome, w->db, error,
                       "INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?)") &&
           sql_prepare(&w->bar, w->db, error, "INSERT INTO history VALUES (?, ?, ?)");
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

static bool open_books(Books *books, Bookmark *bookmark, Ops *ops, const Handover *handover,
                       Error *error) {
    StreamRequest request = {.as_of = AS_OF_NOW,
                             .from = TIME_MAX,
                             .to = TIME_MAX,
                             .history_from = handover->since,
                             .baseline_only = handover->baseline_only};
    bookmark_resume(bookmark, &request, handover->scans);
    bool ok = books_open(books, ops, bookmark->model, &request, NULL, error);
    if (ok && !bookmark_confirm(bookmark, &request, &books->stream)) {
        books_close(books);
        ok = books_open(books, ops, bookmark->model, &request, NULL, error);
    }
    if (ok) {
        bookmark_prepare(bookmark, &books->stream);
    }
    return ok;
}

bool handover_write(const Handover *handover, Ops *ops, Model *model, Error *error) {
    Bookmark bookmark = {.path = handover->baseline_only ? NULL : handover->bookmark,
                         .model = model};
    Books books;
    Writer w = {.since = handover->since};
    Publisher publisher = {.sink = add_forecast, .context = &w};
    const Panel *panel = &books.stream.data.panel;
    bool ok = open_books(&books, &bookmark, ops, handover, error);
    ok = ok && open_writer(&w, handover->path, error);
    ok = ok && books_forecast(&books, publisher_add, &publisher, error);
    ok = ok && book_table_write(&w.fingerprint, w.db, &books, error);
    for (const PanelSymbol *s = panel->symbols; ok && s < panel->symbols + panel->symbol_count;
         s++) {
        ok = add_outcomes(&w, panel, s, error) && add_history(&w, panel, s, error);
    }
    ok = ok && add_about(&w, model, &books, error) && sql_run(w.db, error, "COMMIT");
    sqlite3_finalize(w.risk);
    sqlite3_finalize(w.forecast);
    sqlite3_finalize(w.outcome);
    sqlite3_finalize(w.bar);
    sqlite3_close(w.db);
    if (ok) {
        bookmark_save(&bookmark, &books.stream);
    }
    books_close(&books);
    bookmark_free(&bookmark);
    return ok;
}
