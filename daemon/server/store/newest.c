#include "daemon/server/store/newest.h"

#include <math.h>

#include "base/macros.h"
#include "daemon/server/store/query.h"
#include "forecast/score/statistics.h"

enum { MOST_PERIODS = 1000, MOST_LISTED = 1000 };

EMBED_SQL(newest);
EMBED_SQL(newest_flagged);
EMBED_SQL(newest_vanished);
EMBED_SQL(newest_books);
EMBED_SQL(newest_periods);
EMBED_SQL(newest_exceptions);
EMBED_SQL(newest_worst_symbol);

#define OWN(member) FIELD(Publication, member)

/* Those that the API does not show come first. */
enum { HIDDEN_FIELDS = 6 };

static const Field publication_fields[] = {
    OWN(job),
    OWN(pool),
    OWN(horizon),
    OWN(baskets),
    OWN(former_baskets),
    OWN(former_since),

    OWN(publication),
    OWN(published_at),
    OWN(model),
    OWN(baseline),
    OWN(newest),
    OWN(kind),
    OWN(target),
    OWN(checksum),
    OWN(version),
    OWN(data_fingerprint),
    OWN(next_due),
    OWN(interval),
    OWN(symbols),
    OWN(flagged_symbols),
    OWN(outcomes),
    OWN(loss),
    OWN(baseline_loss),
    OWN(loss_p),
    OWN(coverage),
    OWN(nominal_coverage),
    OWN(coverage_p),
    OWN(var_level),
    OWN(var_step),
    OWN(var_origins),
    OWN(var_outcomes),
    OWN(var_exceptions),
    OWN(var_p),
    OWN(var_worst_symbol),
    OWN(var_worst_exceptions),
    OWN(var_worst_p),
    OWN(book_error),
    {0},
};

static const Field note_fields[] = {
    FIELD(SymbolNote, symbol), FIELD(SymbolNote, status), FIELD(SymbolNote, is_basket), {0}};

static const Field book_fields[] = {
    FIELD(BookNote, book),       FIELD(BookNote, status), FIELD(BookNote, var_outcomes),
    FIELD(BookNote, exceptions), FIELD(BookNote, p),      {0},
};

/* The parameters of the queries that look back from a publication. */
typedef struct Window {
    Publication of;
    char grain[8], since[20];
    int64_t most;
} Window;

#define OF(member) FIELD_AS(#member, Window, of.member)

static const Field window_fields[] = {
    OF(job),
    OF(publication),
    OF(pool),
    OF(newest),
    OF(var_level),
    OF(var_step),
    FIELD(Window, grain),
    FIELD(Window, since),
    FIELD(Window, most),
    {0},
};

/* The totals of one origin, or of one day. */
typedef struct Period {
    char origin[20];
    int64_t outcomes, exceptions;
    double excess_loss, coverage;
} Period;

static const Field period_fields[] = {
    FIELD(Period, origin),      FIELD(Period, outcomes), FIELD(Period, exceptions),
    FIELD(Period, excess_loss), FIELD(Period, coverage), {0},
};

static void add_if_known(GArray *series, double x) {
    if (!isnan(x)) {
        g_array_append_val(series, x);
    }
}

/* Symbols move together, so the test is on one mean for each period. */
static double test_series(const GArray *series, int64_t overlap, double least_variance) {
    if (series->len == 0) {
        return NAN;
    }
    return statistics_test_mean((const void *)series->data, series->len, overlap, least_variance).p;
}

static bool test_scores(Publication *p, sqlite3 *db, const char *grain, int64_t overlap,
                        Error *error) {
    Window window = {.of = *p, .most = MOST_PERIODS};
    g_strlcpy(window.grain, grain, sizeof window.grain);
    g_autoptr(GArray) periods = g_array_new(false, true, sizeof(Period));
    if (!query_rows(periods, period_fields, db, newest_periods_sql,
                    (Record){window_fields, &window}, error)) {
        return false;
    }
    g_autoptr(GArray) losses = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) coverages = g_array_new(false, false, sizeof(double));
    double outcomes = 0;
    for (guint i = 0; i < periods->len; i++) {
        const Period *period = &g_array_index(periods, Period, i);
        add_if_known(losses, period->excess_loss);
        add_if_known(coverages, period->coverage - p->nominal_coverage);
        outcomes += (double)period->outcomes;
    }
    double binomial_variance = p->nominal_coverage * (1 - p->nominal_coverage) / outcomes;
    p->loss_p = fmin(p->loss_p, test_series(losses, overlap, 0));
    p->coverage_p = fmin(p->coverage_p, test_series(coverages, overlap, binomial_variance));
    return true;
}

/* The chance of at least `hits` in `trials`. */
static double binomial_tail(int64_t hits, int64_t trials, double chance) {
    double term = pow(1 - chance, (double)trials);
    double fewer = 0;
    for (int64_t k = 0; k < hits; k++) {
        fewer += term;
        term *= (double)(trials - k) / (double)(k + 1) * chance / (1 - chance);
    }
    return fmax(1 - fewer, 0);
}

/* The chance that any of `series` has so many exceptions, by Bonferroni's rule. Outcomes that
 * overlap count once for each span that they share. */
static double test_count(const Publication *p, int64_t exceptions, int64_t origins,
                         int64_t series) {
    double alone =
        binomial_tail(exceptions / p->var_step, CEIL_DIV(origins, p->var_step), 1 - p->var_level);
    return fmin(alone * (double)series, 1);
}

static bool test_books(Publication *p, sqlite3 *db, Error *error) {
    Window window = {.of = *p, .most = VAR_WINDOW};
    if (!query_rows(p->books, book_fields, db, newest_books_sql, (Record){window_fields, &window},
                    error)) {
        return false;
    }
    for (guint i = 0; i < p->books->len; i++) {
        BookNote *book = &g_array_index(p->books, BookNote, i);
        book->p = test_count(p, book->exceptions, book->var_outcomes, p->books->len);
    }
    return true;
}

static bool test_exceptions(Publication *p, sqlite3 *db, Error *error) {
    Window window = {.of = *p, .most = VAR_WINDOW};
    Record values = {window_fields, &window};
    g_autoptr(GArray) origins = g_array_new(false, true, sizeof(Period));
    if (!query_rows(origins, period_fields, db, newest_exceptions_sql, values, error)) {
        return false;
    }
    if (origins->len == 0) {
        return true;
    }
    double chance = 1 - p->var_level;
    g_autoptr(GArray) excesses = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < origins->len; i++) {
        const Period *origin = &g_array_index(origins, Period, i);
        add_if_known(excesses, (double)origin->exceptions / (double)origin->outcomes - chance);
        p->var_outcomes += origin->outcomes;
        p->var_exceptions += origin->exceptions;
    }
    p->var_origins = origins->len;
    p->var_p =
        test_series(excesses, p->var_step - 1, chance * (1 - chance) / (double)p->var_outcomes);

    g_strlcpy(window.since, g_array_index(origins, Period, 0).origin, sizeof window.since);
    if (!query_row((Record){publication_fields, p}, db, newest_worst_symbol_sql, values, error)) {
        return false;
    }
    p->var_worst_p = test_count(p, p->var_worst_exceptions, p->var_origins, p->symbols);
    return true;
}

static void clear_note(void *note) {
    record_clear((Record){note_fields, note});
}

static void clear_book(void *book) {
    record_clear((Record){book_fields, book});
}

static bool read_notes(GArray **notes, Publication *p, sqlite3 *db, const char *script,
                       Error *error) {
    *notes = g_array_new(false, true, sizeof(SymbolNote));
    g_array_set_clear_func(*notes, clear_note);
    return query_rows(*notes, note_fields, db, script, (Record){publication_fields, p}, error);
}

bool newest_read(Publication **newest, sqlite3 *db, const char *job, Error *error) {
    Publication *p = *newest = g_new(Publication, 1);
    *p = (Publication){
        .job = g_strdup(job), .loss_p = NAN, .coverage_p = NAN, .var_p = NAN, .var_worst_p = NAN};
    Record record = {publication_fields, p};
    if (!query_row(record, db, newest_sql, record, error)) {
        return false;
    }
    if (p->publication == 0) {
        g_clear_pointer(newest, newest_free);
        return true;
    }
    p->books = g_array_new(false, true, sizeof(BookNote));
    g_array_set_clear_func(p->books, clear_book);
    bool ok = read_notes(&p->flagged, p, db, newest_flagged_sql, error);
    ok = ok && read_notes(&p->vanished, p, db, newest_vanished_sql, error);
    ok = ok && test_scores(p, db, "origin", p->horizon - 1, error);
    if (p->interval < DAY) { /* the last origins show a sudden fault, and the days a slow one */
        ok = ok && test_scores(p, db, "day", CEIL_DIV((p->horizon - 1) * p->interval, DAY), error);
    }
    if (p->var_step > 0) {
        ok = ok && test_exceptions(p, db, error);
        ok = ok && test_books(p, db, error);
    }
    return ok;
}

static json_t *describe_notes(const GArray *notes) {
    json_t *list = json_array();
    for (guint i = 0; i < MIN(notes->len, MOST_LISTED); i++) {
        const SymbolNote *note = &g_array_index(notes, SymbolNote, i);
        json_t *item = json_pack("{so}", "symbol", json_text(note->symbol));
        if (*note->status) {
            json_object_set_new(item, "status", json_text(note->status));
        }
        json_array_append_new(list, item);
    }
    return list;
}

json_t *newest_describe(const Publication *newest) {
    if (!newest) {
        return json_null();
    }
    json_t *json = record_to_json(publication_fields + HIDDEN_FIELDS, newest);
    json_object_set_new(json, "flagged", describe_notes(newest->flagged));
    json_object_set_new(json, "vanished", describe_notes(newest->vanished));
    json_t *books = json_array();
    for (guint i = 0; i < MIN(newest->books->len, MOST_LISTED); i++) {
        json_array_append_new(
            books, record_to_json(book_fields, &g_array_index(newest->books, BookNote, i)));
    }
    json_object_set_new(json, "books", books);
    return json;
}

void newest_free(Publication *newest) {
    if (newest) {
        record_clear((Record){publication_fields, newest});
        g_clear_pointer(&newest->flagged, g_array_unref);
        g_clear_pointer(&newest->vanished, g_array_unref);
        g_clear_pointer(&newest->books, g_array_unref);
        g_free(newest);
    }
}
