#include "data/init/suggest_job.h"

#include "base/file.h"
#include "data/init/suggestion.h"

static bool choose_table(Suggestion *s, const char *table, Error *error) {
    if (!table) {
        return schema_choose(&s->schema, s->db, error);
    }
    if (!schema_inspect(&s->schema, s->db, table, error)) {
        return false;
    }
    return s->schema.time ||
           error_input(error, "%s has no column of times; choose another table", table);
}

static bool suggest(Suggestion *s, const char *database, const char *table, Error *error) {
    Path path;
    if (!path_absolute(&path, ".", database, error) ||
        !suggestion_put(s, "data.database", path.text, error)) {
        return false;
    }
    if (!choose_table(s, table, error) || !suggest_source(s, !table, error)) {
        return false;
    }
    if (!suggest_target(s, error) || !suggest_zone(s, error)) {
        return false;
    }
    return suggest_steps(s, error) && suggest_inputs(s, error);
}

json_t *suggest_job(const char *database, const char *table, Error *error) {
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(Time));
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
    SqlSnapshot snapshot;
    bool ok = sql_snapshot_open(&snapshot, database, error);
    Suggestion s = {
        .db = snapshot.db, .specimen = {.times = times, .values = values}, .job = json_object()};
    ok = ok && suggest(&s, database, table, error);
    ok = sql_snapshot_check(&snapshot, error) && ok;
    sql_snapshot_close(&snapshot);
    g_free(s.query);
    g_free(s.specimen.last);
    if (!ok) {
        json_decref(s.job);
        return NULL;
    }
    return s.job;
}
