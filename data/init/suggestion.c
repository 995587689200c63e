#include "data/init/suggestion.h"

#include <math.h>

#include "base/sorted.h"
#include "config/settings.h"
#include "data/read/times.h"

enum { SPECIMEN_BARS = 100000, LEAST_CHANGES = 50 };

bool suggestion_put(Suggestion *s, const char *key, const char *text, Error *error) {
    return settings_put(s->job, key, json_text(text), error);
}

/* The columns symbol, time and number, of the rows in which `column` holds one. For g_free(). */
static char *numbers_of(const Suggestion *s, const SchemaColumn *column) {
    GString *sql = g_string_new("(SELECT ");
    sql_append(sql, s->symbol ? "\"%w\"" : "NULL", s->symbol);
    sql_append(sql,
               " AS symbol, \"%w\" AS time, CAST(\"%w\" AS REAL) AS number FROM (%s) "
               "WHERE typeof(\"%w\") IN ('real', 'integer') OR \"%w\" GLOB '*[0-9]*')",
               s->schema.time->name, column->name, s->query, column->name, column->name);
    return g_string_free(sql, false);
}

/* `*longest` becomes a symbol, as an SQL literal. */
static bool count_signs(char **longest, Suggestion *s, const char *numbers, Error *error) {
    sqlite3_stmt *symbols = NULL;
    Signs *signs = &s->signs;
    bool ok = sql_prepare(&symbols, s->db, error,
                          "SELECT quote(symbol), count(*), sum(number < 0), sum(number = 0) "
                          "FROM %s GROUP BY symbol",
                          numbers);
    *signs = (Signs){0};
    s->specimen.length = 0;
    while (sql_next(symbols, &ok, error)) {
        int64_t count = sqlite3_column_int64(symbols, 1);
        int64_t negatives = sqlite3_column_int64(symbols, 2);
        int64_t zeros = sqlite3_column_int64(symbols, 3);
        signs->numbers += count;
        signs->negatives += negatives;
        signs->zeros += zeros;
        signs->symbols++;
        signs->unsound_symbols += negatives + zeros > 0;
        if (count > s->specimen.length) {
            s->specimen.length = count;
            g_free(*longest);
            *longest = g_strdup(sql_text(symbols, 0));
        }
    }
    sqlite3_finalize(symbols);
    return ok;
}

static Time median_gap(const GArray *times) {
    if (times->len < 2) {
        return 0;
    }
    g_autofree double *gaps = g_new(double, times->len);
    for (guint i = 1; i < times->len; i++) {
        gaps[i - 1] = (double)(g_array_index(times, Time, i) - g_array_index(times, Time, i - 1));
    }
    return (Time)quantile_of(gaps, times->len - 1, 0.5);
}

static bool read_specimen(Suggestion *s, const char *numbers, const char *symbol, Error *error) {
    Specimen *specimen = &s->specimen;
    sqlite3_stmt *rows = NULL;
    bool ok = sql_prepare(&rows, s->db, error,
                          "SELECT * FROM (SELECT time, number FROM %s WHERE symbol IS %s "
                          "ORDER BY time DESC LIMIT %d) ORDER BY time",
                          numbers, symbol, SPECIMEN_BARS);
    g_array_set_size(specimen->times, 0);
    g_array_set_size(specimen->values, 0);
    while (sql_next(rows, &ok, error)) {
        Time time = 0;
        double value = sqlite3_column_double(rows, 1);
        if (time_from_sql(&time, sqlite3_column_value(rows, 0)) && isfinite(value)) {
            g_array_append_val(specimen->times, time);
            g_array_append_val(specimen->values, value);
        }
    }
    sqlite3_finalize(rows);
    specimen->interval = median_gap(specimen->times);
    return ok;
}

bool suggestion_measure(Suggestion *s, const SchemaColumn *column, Error *error) {
    g_autofree char *numbers = numbers_of(s, column);
    g_autofree char *longest = g_strdup("NULL");
    g_clear_pointer(&s->specimen.last, g_free);
    return count_signs(&longest, s, numbers, error) && read_specimen(s, numbers, longest, error) &&
           sql_ask(&s->specimen.last, s->db, error, "SELECT quote(max(time)) FROM %s", numbers);
}

double suggestion_usual_change(const Suggestion *s, int64_t lag) {
    const double *values = (const double *)s->specimen.values->data;
    int64_t count = (int64_t)s->specimen.values->len - lag;
    if (count < LEAST_CHANGES) {
        return NAN;
    }
    g_autofree double *sizes = g_new(double, count);
    for (int64_t i = 0; i < count; i++) {
        sizes[i] = fabs(values[i + lag] - values[i]);
    }
    return quantile_of(sizes, count, 0.5);
}
