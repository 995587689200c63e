#include "daemon/server/forecast_store.h"

#include "base/file.h"
#include "base/macros.h"
#include "base/sql_json.h"
#include "daemon/server/live.h"

/* A forecast's value, and the baseline's, in the units of scoring. */
#define LEVEL "outcome_of(a.kind, f.value, f.origin_value)"
#define BASELINE "outcome_of(a.kind, f.baseline, f.origin_value)"
#define LOSS(level) "avg(pinball(" level ", o.level, f.quantile)) / o.unit"
#define COVERED(level)                                                                             \
    "iif(count(*) > 1, o.level >= min(" level ") AND o.level < max(" level "), NULL)"

/* A price's outcome is put on its forecast's basis, whatever has been restated since. */
static const char *const score_outcomes[] = {
    "INSERT OR REPLACE INTO scores"
    " SELECT :job, o.symbol, o.origin, o.step, f.publication, o.time,"
    "  value_of(a.kind, o.level, f.origin_value), " LOSS(LEVEL) ", " COVERED(LEVEL) ", " LOSS(
        BASELINE) ", " COVERED(BASELINE) " FROM new.about a CROSS JOIN new.outcomes o CROSS JOIN "
                                         "main.forecasts f"
                                         " WHERE f.publication = (SELECT max(publication) FROM "
                                         "main.forecasts WHERE job = :job AND"
                                         "   symbol = o.symbol AND origin = o.origin AND step = "
                                         "o.step)"
                                         "  AND f.symbol = o.symbol AND f.step = o.step AND "
                                         "f.value NOTNULL"
                                         "  AND f.kind = a.kind AND f.target = a.target"
                                         " GROUP BY o.symbol, o.origin, o.step",

    "INSERT OR REPLACE INTO risk_scores SELECT *, loss > var FROM"
    " (SELECT :job, s.symbol, s.origin, s.step, r.level, r.publication, r.var, (value_of('price', "
    "o.level, 1) - 1) *"
    "    iif(json_extract(p.document, '$.risk.side') = 'short', 1, -1) AS loss"
    "  FROM new.outcomes o CROSS JOIN scores s CROSS JOIN main.risk r CROSS JOIN publications p"
    "  WHERE (s.job, s.origin, s.symbol, s.step) = (:job, o.origin, o.symbol, o.step)"
    "   AND (r.publication, r.symbol, r.step) = (s.publication, s.symbol, s.step)"
    "   AND p.publication = r.publication AND (SELECT kind FROM new.about) = 'price')",
};

#define DATA_OF(document)                                                                          \
    "json_remove(json_extract(" document ", '$.data'), '$.holidays', '$.exclude')"

static const char find_refusal[] =
    "SELECT CASE WHEN a.newest < p.newest"
    "  THEN printf('its newest bar is from %s, and that of the last publication from %s', "
    "a.newest, p.newest)"
    "  ELSE printf('it has %d of the %d symbols of the last publication', kept, had) END AS why"
    " FROM new.about a, publications p,"
    "  (SELECT count(DISTINCT symbol) AS had,"
    "    count(DISTINCT symbol) FILTER (WHERE symbol IN (SELECT symbol FROM new.forecasts) AND"
    "     (:model = model OR status != 'ok' OR symbol NOT IN"
    "      (SELECT symbol FROM new.forecasts WHERE status = 'new_symbol'))) AS kept"
    "   FROM main.forecasts old WHERE publication = " NEWEST " AND step = 1 AND NOT EXISTS"
    "    (SELECT 1 FROM new.about, json_each(document, '$.data.exclude') e"
    "     WHERE old.symbol GLOB e.value))"
    " WHERE p.publication = " NEWEST " AND NOT :asked AND (a.newest < p.newest OR 2 * kept < had)"
    "  AND (p.document ISNULL OR " DATA_OF("a.document") " = " DATA_OF("p.document") ")";

static const char add_publication[] =
    "INSERT INTO publications SELECT NULL, :job, :now, :model, :baseline, a.*,"
    "  (SELECT json_group_array(quantile) FROM (SELECT DISTINCT quantile FROM new.forecasts ORDER "
    "BY 1))"
    " FROM new.about a WHERE NOT EXISTS (SELECT 1 FROM publications WHERE publication = " NEWEST
    "  AND model = :model AND fingerprint = a.fingerprint)";

static const char *const add_rows[] = {
    "INSERT INTO main.forecasts SELECT :job, " NEWEST
    ", :now, :model, symbol, origin, origin_value,"
    " step, time, quantile, value, status, baseline, kind, target FROM new.forecasts, new.about",
    "INSERT INTO main.risk SELECT :job, " NEWEST
    ", :now, :model, symbol, origin, step, time, level,"
    " var, es, status, volatility FROM new.risk",
    "DELETE FROM main.history WHERE job = :job",
    "INSERT INTO main.history SELECT :job, * FROM new.history",
};

/* Old by the bars as well as by the clock, so that a jump of the clock deletes nothing. */
#define EXPIRED                                                                                    \
    "(SELECT publication FROM publications WHERE job = :job AND publication < " NEWEST             \
    " AND julianday(published_at) < julianday(:now) - :keep / 86400"                               \
    " AND julianday(newest) < (SELECT julianday(newest) FROM new.about) - :keep / 86400)"

static const char *const remove_expired[] = {
    "DELETE FROM main.forecasts WHERE publication IN " EXPIRED,
    "DELETE FROM main.risk WHERE publication IN " EXPIRED,
    "DELETE FROM scores WHERE job = :job AND publication IN " EXPIRED,
    "DELETE FROM risk_scores WHERE job = :job AND publication IN " EXPIRED,
    "DELETE FROM publications WHERE publication IN " EXPIRED,
};

static bool run_all(const Task *task, const char *const *statements, int count, Error *error) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = sql_execute(task->tasks->db, statements[i], task->in, error);
    }
    return ok;
}

static bool append(Task *task, Error *error) {
    sqlite3 *db = task->tasks->db;
    json_t *refusals = sql_query(db, find_refusal, task->in, error);
    if (!refusals) {
        return false;
    }
    text_printf(&task->text, "%s", json_text_at(json_array_get(refusals, 0), "why", ""));
    json_decref(refusals);
    if (task->text.length > 0 || task->text.failed) {
        return text_check(&task->text, error);
    }
    if (!run_all(task, score_outcomes, COUNT_OF(score_outcomes), error) ||
        !sql_execute(db, add_publication, task->in, error)) {
        return false;
    }
    if (sqlite3_changes(db) > 0 && !run_all(task, add_rows, COUNT_OF(add_rows), error)) {
        return false;
    }
    return json_figure_at(task->in, "keep") == 0 ||
           run_all(task, remove_expired, COUNT_OF(remove_expired), error);
}

bool forecast_store_append(Task *task, Error *error) {
    sqlite3 *db = task->tasks->db;
    const char *file = json_text_at(task->in, "file", "");
    bool ok = sql_run(db, error, "ATTACH %Q AS new; BEGIN IMMEDIATE", file);
    ok = ok && append(task, error);
    ok = ok && sql_run(db, error, "COMMIT");
    Error ignored;
    sql_run(db, &ignored, "ROLLBACK");
    sql_run(db, &ignored, "DETACH new");
    folder_remove(file, &ignored);
    return ok && live_describe(&task->out, db, json_text_at(task->in, "job", ""), error);
}
