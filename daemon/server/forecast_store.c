#include "daemon/server/forecast_store.h"

#include "base/file.h"
#include "base/macros.h"
#include "base/sql_json.h"

#define NEWEST "(SELECT max(publication) FROM publications WHERE job = :job)"

/* A forecast's value in the units of scoring. */
#define LEVEL "outcome_of(a.kind, f.value, f.origin_value)"

static const char score_outcomes[] =
    "INSERT OR REPLACE INTO scores"
    " SELECT :job, o.symbol, o.origin, o.step, f.publication, o.time, o.value,"
    "  avg(pinball(" LEVEL ", o.level, f.quantile)) / o.unit,"
    "  iif(count(*) > 1, o.level >= min(" LEVEL ") AND o.level < max(" LEVEL "), NULL)"
    " FROM new.about a CROSS JOIN new.outcomes o CROSS JOIN main.forecasts f CROSS JOIN "
    "publications p"
    " WHERE f.publication = (SELECT max(publication) FROM main.forecasts WHERE job = :job AND"
    "   symbol = o.symbol AND origin = o.origin AND step = o.step)"
    "  AND f.symbol = o.symbol AND f.step = o.step AND f.value NOTNULL"
    "  AND p.publication = f.publication AND p.kind = a.kind AND p.target = a.target"
    " GROUP BY o.symbol, o.origin, o.step";

static const char add_publication[] =
    "INSERT INTO publications SELECT NULL, :job, :now, :model, :baseline, * FROM new.about a"
    " WHERE NOT EXISTS (SELECT 1 FROM publications WHERE publication = " NEWEST
    "  AND model = :model AND fingerprint = a.fingerprint)";

static const char *const add_rows[] = {
    "INSERT INTO main.forecasts SELECT :job, " NEWEST
    ", :now, :model, symbol, origin, origin_value,"
    " step, time, quantile, value, status FROM new.forecasts",
    "DELETE FROM main.history WHERE job = :job",
    "INSERT INTO main.history SELECT :job, * FROM new.history",
};

#define EXPIRED                                                                                    \
    "(SELECT publication FROM publications WHERE job = :job AND published_at < :expired AND "      \
    "publication < " NEWEST ")"

static const char *const remove_expired[] = {
    "DELETE FROM main.forecasts WHERE publication IN " EXPIRED,
    "DELETE FROM scores WHERE :expired NOTNULL AND job = :job AND publication IN " EXPIRED,
    "DELETE FROM publications WHERE publication IN " EXPIRED,
};

static bool run_all(const Task *task, const char *const *statements, int count, Error *error) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = sql_execute(task->tasks->db, statements[i], task->in, error);
    }
    return ok;
}

bool forecast_store_append(Task *task, Error *error) {
    sqlite3 *db = task->tasks->db;
    const char *file = json_text_at(task->in, "file", "");
    bool ok = sql_run(db, error, "ATTACH %Q AS new; BEGIN", file) &&
              sql_execute(db, score_outcomes, task->in, error) &&
              sql_execute(db, add_publication, task->in, error) &&
              (sqlite3_changes(db) == 0 || run_all(task, add_rows, COUNT_OF(add_rows), error)) &&
              (!json_text_at(task->in, "expired", NULL) ||
               run_all(task, remove_expired, COUNT_OF(remove_expired), error)) &&
              sql_run(db, error, "COMMIT");
    Error ignored;
    sql_run(db, &ignored, "ROLLBACK");
    sql_run(db, &ignored, "DETACH new");
    folder_remove(file, &ignored);
    return ok && forecast_store_describe(&task->out, db, json_text_at(task->in, "job", ""), error);
}

bool forecast_store_describe(json_t **about, sqlite3 *db, const char *job, Error *error) {
    json_t *values = json_pack("{so}", "job", json_text(job));
    json_t *rows =
        !values
            ? NULL
            : sql_query(
                  db,
                  "SELECT publication, published_at, model, baseline, newest, live.*,"
                  "  (SELECT count(DISTINCT symbol) FROM forecasts WHERE publication = "
                  "p.publication) AS symbols,"
                  "  (SELECT count(DISTINCT symbol) FROM forecasts WHERE publication = "
                  "p.publication"
                  "    AND status != 'ok') AS flagged_symbols"
                  " FROM publications p,"
                  "  (SELECT count(*) AS outcomes, avg(loss) AS loss, avg(covered) AS coverage FROM"
                  "    (SELECT * FROM scores WHERE job = :job ORDER BY origin DESC LIMIT 10000)) "
                  "live"
                  " WHERE publication = " NEWEST,
                  values, error);
    bool ok = rows || (!values && error_memory(error));
    *about = json_incref(json_array_get(rows, 0));
    if (*about) {
        json_put(about, "baseline", json_boolean(json_integer_at(*about, "baseline")));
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
        sqlite3_bind_text(rows, 1, json_text_at(task->in, "job", ""), -1, SQLITE_STATIC);
        sqlite3_bind_text(rows, 2, json_text_at(task->in, "symbol", NULL), -1, SQLITE_STATIC);
    }
    text_printf(&task->text, "[");
    while (sql_next(rows, &ok, error)) {
        text_printf(&task->text, "%s\n%s", task->text.length > 1 ? "," : "", sql_text(rows, 0));
    }
    text_printf(&task->text, "]\n");
    sqlite3_finalize(rows);
    return ok && text_check(&task->text, error);
}

bool forecast_store_latest(Task *task, Error *error) {
    return list_rows(
        task,
        "SELECT json_object('job', job, 'publication', publication, 'published_at', published_at,"
        "  'model', model, 'symbol', symbol, 'origin', origin, 'origin_value', origin_value,"
        "  'step', step, 'time', time, 'quantile', quantile, 'value', value, 'status', status)"
        " FROM forecasts WHERE publication = " NEWEST " AND symbol = coalesce(:symbol, symbol)"
        " ORDER BY symbol, step, quantile",
        error);
}

bool forecast_store_history(Task *task, Error *error) {
    return list_rows(
        task,
        "SELECT json_object('symbol', symbol, 'time', time, 'value', value) FROM history"
        " WHERE job = :job AND symbol = coalesce(:symbol, symbol) ORDER BY symbol, time",
        error);
}
