#include "daemon/server/live.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/sql_json.h"
#include "forecast/score/statistics.h"

#define ALIKE                                                                                      \
    "(SELECT publication FROM publications WHERE job = :job AND (kind, target, quantiles) ="       \
    " (SELECT kind, target, quantiles FROM publications WHERE publication = " NEWEST "))"

#define RECENT_SCORES                                                                              \
    "scores WHERE job = :job AND publication IN " ALIKE " AND origin >="                           \
    " (SELECT date(newest, '-90 days') FROM publications WHERE publication = " NEWEST ")"

#define SYMBOLS_OF(publication)                                                                    \
    "(SELECT DISTINCT symbol, status FROM forecasts WHERE publication = " publication ")"

static const char about_newest[] =
    "SELECT publication, published_at, model, baseline, newest, kind, target, checksum, version,"
    "  data_fingerprint, next_due, interval, live.*,"
    "  json_extract(quantiles, '$[#-1]') - json_extract(quantiles, '$[0]') AS nominal_coverage,"
    "  (SELECT count(DISTINCT symbol) FROM " SYMBOLS_OF(
        NEWEST) ") AS symbols,"
                "  (SELECT count(DISTINCT symbol) FROM " SYMBOLS_OF(
                    NEWEST) " WHERE status != 'ok') AS flagged_symbols"
                            " FROM publications, (SELECT count(*) AS outcomes, avg(loss) AS loss, "
                            "avg(covered) AS coverage,"
                            "   avg(baseline_loss) AS baseline_loss, max(step) AS steps "
                            "FROM " RECENT_SCORES ") live"
                            " WHERE publication = " NEWEST;

static const char list_flagged[] = "SELECT symbol, min(status) AS status FROM " SYMBOLS_OF(
    NEWEST) " WHERE status != 'ok' GROUP BY 1 ORDER BY 1 LIMIT 1000";

/* Since the last publication from an earlier bar. */
static const char list_vanished[] =
    "SELECT DISTINCT symbol FROM forecasts WHERE publication IN (SELECT publication FROM "
    "publications"
    "  WHERE job = :job AND publication >= coalesce((SELECT max(publication) FROM publications "
    "WHERE job = :job"
    "   AND newest < (SELECT newest FROM publications WHERE publication = " NEWEST ")), 0))"
    " AND step = 1 AND symbol NOT IN (SELECT symbol FROM forecasts WHERE publication = " NEWEST
    ") ORDER BY 1 LIMIT 1000";

static const char list_dates[] =
    "SELECT avg(loss - baseline_loss) AS excess, avg(covered) AS coverage FROM " RECENT_SCORES
    " GROUP BY origin ORDER BY origin";

/* The chance of a mean over dates so far from `expected`; NaN with too few. */
static double test_dates(const json_t *dates, const char *key, double expected, int64_t steps,
                         double least_variance, double *series) {
    int64_t count = 0;
    for (size_t i = 0; i < json_array_size(dates); i++) {
        series[count] = json_figure_at(json_array_get(dates, i), key) - expected;
        count += !isnan(series[count]);
    }
    return count > 0 ? statistics_test_mean(series, count, steps - 1, least_variance).p : NAN;
}

static bool add_tests(json_t **about, sqlite3 *db, const json_t *values, Error *error) {
    json_t *dates = sql_query(db, list_dates, values, error);
    double nominal = json_figure_at(*about, "nominal_coverage");
    double chance = nominal * (1 - nominal) / json_figure_at(*about, "outcomes");
    int64_t steps = json_integer_at(*about, "steps");
    double *series = NULL;
    bool ok = dates && MEMORY_NEW(series, (int64_t)json_array_size(dates), error);
    if (ok) {
        json_put(about, "loss_p", json_figure(test_dates(dates, "excess", 0, steps, 0, series)));
        json_put(about, "coverage_p",
                 json_figure(test_dates(dates, "coverage", nominal, steps, chance, series)));
    }
    json_object_del(*about, "steps");
    free(series);
    json_decref(dates);
    return ok;
}

static bool add_list(json_t **about, const char *key, sqlite3 *db, const char *sql,
                     const json_t *values, Error *error) {
    json_t *rows = sql_query(db, sql, values, error);
    json_put(about, key, rows);
    return rows != NULL;
}

bool live_describe(json_t **about, sqlite3 *db, const char *job, Error *error) {
    json_t *values = json_pack("{so}", "job", json_text(job));
    json_t *rows = sql_query(db, about_newest, values, error);
    bool ok = rows != NULL;
    *about = json_incref(json_array_get(rows, 0));
    if (*about) {
        json_put(about, "baseline", json_boolean(json_integer_at(*about, "baseline")));
        ok = add_tests(about, db, values, error) &&
             add_list(about, "flagged", db, list_flagged, values, error) &&
             add_list(about, "vanished", db, list_vanished, values, error);
    }
    json_decref(rows);
    json_decref(values);
    return ok;
}

/* SQLite writes the JSON, since a large publication as jansson's objects would be many times its
 * size. */
static bool list_rows(Task *task, const char *sql, Error *error) {
    sqlite3_stmt *rows = NULL;
    bool ok = sql_prepare(&rows, task->tasks->db, error, "%s", sql);
    if (ok) {
        sql_bind(rows, task->in);
    }
    text_printf(&task->text, "[");
    while (sql_next(rows, &ok, error)) {
        text_printf(&task->text, "%s\n%s", task->text.length > 1 ? "," : "", sql_text(rows, 0));
    }
    text_printf(&task->text, "]\n");
    sqlite3_finalize(rows);
    return ok && text_check(&task->text, error);
}

#define PUBLISHED(table)                                                                           \
    ", 'job', t.job, 'publication', t.publication, 'published_at', t.published_at, 'model', "      \
    "t.model,"                                                                                     \
    " 'checksum', p.checksum, 'version', p.version, 'data_fingerprint', p.data_fingerprint)"       \
    " FROM publications p CROSS JOIN " table " t WHERE t.publication = p.publication"              \
    " AND p.publication = (SELECT max(publication) FROM publications WHERE job = :job"             \
    "  AND published_at <= coalesce(:as_of, '9')) AND t.symbol = coalesce(:symbol, t.symbol)"

bool live_forecasts(Task *task, Error *error) {
    return list_rows(
        task,
        "SELECT json_object('symbol', symbol, 'origin', origin, 'origin_value', origin_value,"
        " 'step', step, 'time', time, 'quantile', quantile, 'value', value, 'status', status,"
        " 'kind', t.kind, 'target', t.target" PUBLISHED(
            "forecasts") " ORDER BY symbol, step, quantile",
        error);
}

bool live_risk(Task *task, Error *error) {
    return list_rows(
        task,
        "SELECT json_object('symbol', symbol, 'origin', origin, 'step', step, 'time', time,"
        " 'level', level, 'var', var, 'es', es, 'status', status, 'volatility', volatility,"
        " 'change', var - (SELECT var FROM risk r WHERE (r.symbol, r.step, r.level) = (t.symbol, "
        "t.step, t.level)"
        "  AND r.publication = (SELECT max(publication) FROM publications WHERE job = :job AND"
        "   publication < p.publication AND newest < p.newest))" PUBLISHED(
            "risk") " ORDER BY symbol, step, level",
        error);
}

bool live_history(Task *task, Error *error) {
    return list_rows(
        task,
        "SELECT json_object('symbol', symbol, 'time', time, 'value', value) FROM history"
        " WHERE job = :job AND symbol = coalesce(:symbol, symbol) ORDER BY symbol, time",
        error);
}

#define GROUP                                                                                      \
    "CASE :by WHEN 'symbol' THEN symbol WHEN 'step' THEN step WHEN 'month' THEN substr(origin, "   \
    "1, 7) ELSE 'all' END"
#define SINCE " WHERE job = :job AND origin >= coalesce(:from, '') AND publication IN " ALIKE

/* Exceptions are those of the highest level. The skill is on the outcomes that have a baseline. */
bool live_scores(Task *task, Error *error) {
    return list_rows(
        task,
        "SELECT json_object(coalesce(:by, 'over'), s.part, 'outcomes', outcomes, 'loss', loss,"
        "  'baseline_loss', baseline_loss, 'skill', skill, 'coverage', coverage,"
        "  'baseline_coverage', baseline_coverage, 'var_level', level, 'var_outcomes', tested, "
        "'exceptions', exceptions)"
        " FROM (SELECT " GROUP " AS part, count(*) AS outcomes, avg(loss) AS loss,"
        "   avg(baseline_loss) AS baseline_loss, 1 - total(loss + 0 * baseline_loss) / "
        "sum(baseline_loss) AS skill,"
        "   avg(covered) AS coverage, avg(baseline_covered) AS baseline_coverage FROM scores" SINCE
        " GROUP BY 1) s"
        " LEFT JOIN (SELECT " GROUP
        " AS part, level, count(exception) AS tested, sum(exception) AS exceptions"
        "   FROM risk_scores" SINCE
        " AND level = (SELECT max(level) FROM risk WHERE publication = " NEWEST ")"
        "   GROUP BY 1) r USING (part) ORDER BY s.part",
        error);
}

bool live_exceptions(Task *task, Error *error) {
    return list_rows(
        task,
        "SELECT json_object('symbol', symbol, 'origin', origin, 'step', step, 'level', level,"
        " 'var', var, 'loss', loss, 'exception', exception) FROM risk_scores" SINCE
        " AND symbol = coalesce(:symbol, symbol) ORDER BY symbol, origin, step, level",
        error);
}
