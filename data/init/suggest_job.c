#include "data/init/suggest_job.h"

#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "config/settings.h"
#include "data/init/schema.h"

enum { USUAL_LOOKBACK = 16, MOST_SIBLINGS = 400 /* in one UNION, as SQLite allows 500 */ };

typedef struct Suggestion {
    sqlite3 *db;
    Schema schema, other;
    const SchemaColumn *target;
    const char *symbol; /* its column in what the job reads; or NULL */
    Text select, from, where;
    json_t *job;
} Suggestion;

static bool put(Suggestion *s, const char *key, const char *text, Error *error) {
    return settings_put(s->job, key, json_text(text), error);
}

/* The first column of the first row of a query, as text. */
#define ASK(answer, s, error, ...) ask(answer, s, error, sqlite3_mprintf(__VA_ARGS__))

static bool ask(Text *answer, Suggestion *s, Error *error, char *sql) {
    sqlite3_stmt *query = NULL;
    bool ok = sql ? sql_prepare(&query, s->db, error, "%s", sql) : error_memory(error);
    text_clear(answer);
    if (sql_next(query, &ok, error)) {
        text_printf(answer, "%s", sql_text(query, 0));
    }
    sqlite3_finalize(query);
    sqlite3_free(sql);
    return ok && text_check(answer, error);
}

static void append(Text *text, char *sql) {
    text_printf(text, "%s", sql ? sql : "");
    text->failed |= !sql;
    sqlite3_free(sql);
}

static bool is_key(const SchemaColumn *column) {
    static const char *const names[] = {"id",          "index", "idx",   "key",   "row",
                                        "rowid",       "seq",   "no",    "nr",    "unnamed_*",
                                        "level_[0-9]", "*_id",  "id_*",  "*_key", "*_no",
                                        "*_code",      "year",  "month", "day",   "hour"};
    bool found = column->counts_up || text_ends_with(column->name, "Id") ||
                 text_ends_with(column->name, "ID");
    for (int i = 0; i < COUNT_OF(names); i++) {
        found |= fnmatch(names[i], heading_fold(column->name).text, 0) == 0;
    }
    return found && strcasecmp(column->name, "bid") != 0 && strcasecmp(column->name, "mid") != 0;
}

static const SchemaColumn *first_number(const Schema *schema) {
    for (const SchemaColumn *c = schema->columns; c < schema->columns + schema->count; c++) {
        if (schema_is_numeric(schema, c) && !is_key(c)) {
            return c;
        }
    }
    return NULL;
}

static bool is_positive(const SchemaColumn *column) {
    return column && column->numbers > column->texts && column->positives >= 0.95 * column->numbers;
}

static bool choose_target(Suggestion *s, Error *error) {
    const SchemaColumn *close = schema_meaning(&s->schema, MEANS_CLOSE);
    const SchemaColumn *adjusted = schema_meaning(&s->schema, MEANS_ADJ_CLOSE);
    const SchemaColumn *variance =
        schema_named(&s->schema, "rv rv[0-9_]* *variance* *volatility* reali[sz]ed_*");
    const SchemaColumn *change = schema_named(&s->schema, "*return* ret *_to_close");
    const char *kind = "value";
    const char *reason = "it is a number, but not a close or a variance that stays above zero";
    close = close ? close : adjusted;
    s->target = close ? close : first_number(&s->schema);
    if (is_positive(close)) {
        kind = "price";
        reason = "it is a close that stays above zero";
    } else if (is_positive(variance)) {
        s->target = variance;
        kind = "volatility";
        reason = "it is a realised variance or volatility";
    }
    if (!s->target) {
        return error_input(error,
                           "%s has no column of numbers but keys; choose another with --table",
                           s->schema.table);
    }
    log_info("the target is %s, as a %s: %s", s->target->name, kind, reason);
    bool uses_adjusted = is_positive(close) && adjusted && adjusted != close;
    bool uses_change = s->target == variance && change && schema_is_numeric(&s->schema, change);
    return put(s, "target.column", s->target->name, error) && put(s, "target.kind", kind, error) &&
           (!uses_adjusted || put(s, "target.adjusted", adjusted->name, error)) &&
           (!uses_change || settings_put(s->job, "observed",
                                         json_pack("[{so ss} s]", "column", json_text(change->name),
                                                   "transform", "shock", "market"),
                                         error));
}

/* A column such as instrument_id leads to a table that has the symbols' names. */
static bool join_names(Suggestion *s, const SchemaColumn *id, Error *error) {
    Text table = {0};
    int stem = (int)strlen(id->name) - 3;
    bool ok =
        ASK(&table, s, error,
            "SELECT name FROM sqlite_master WHERE lower(name) IN (lower('%.*q'), lower('%.*qs'))",
            stem, id->name, stem, id->name) &&
        (!table.length || schema_inspect(&s->other, s->db, table.data, error));
    const SchemaColumn *name = ok && table.length ? schema_meaning(&s->other, MEANS_SYMBOL) : NULL;
    const SchemaColumn *key = name ? schema_named(&s->other, heading_fold(id->name).text) : NULL;
    key = key || !name ? key : schema_named(&s->other, "id");
    s->symbol = key ? "symbol" : id->name;
    if (key) {
        log_info("symbols are named in the table %s", table.data);
        append(&s->select, sqlite3_mprintf("names.\"%w\" AS symbol, ", name->name));
        append(&s->from, sqlite3_mprintf(" JOIN \"%w\" names ON names.\"%w\" = bars.\"%w\"",
                                         table.data, key->name, id->name));
    }
    text_free(&table);
    return ok;
}

/* Tables with the same columns, and no symbol among them, are a symbol each. */
static bool unite_siblings(Suggestion *s, Error *error) {
    sqlite3_stmt *tables = NULL;
    Text all = {0};
    int count = 0;
    bool ok = sql_prepare(&tables, s->db, error,
                          "SELECT t.name FROM sqlite_master t WHERE type = 'table' AND "
                          "(SELECT group_concat(name) FROM pragma_table_info(t.name)) = "
                          "(SELECT group_concat(name) FROM pragma_table_info(%Q)) ORDER BY 1",
                          s->schema.table);
    for (; sql_next(tables, &ok, error); count++) {
        const char *joint = count == 0              ? ""
                            : count % MOST_SIBLINGS ? " UNION ALL "
                                                    : ") UNION ALL SELECT * FROM (";
        append(&all, sqlite3_mprintf("%sSELECT %Q AS symbol, * FROM \"%w\"", joint,
                                     sql_text(tables, 0), sql_text(tables, 0)));
    }
    if (count > 1) {
        log_info("%d tables have the same columns, so each is taken as a symbol", count);
        s->symbol = "symbol";
        text_clear(&s->from);
        text_printf(&s->from, count > MOST_SIBLINGS ? "(SELECT * FROM (%s)) bars" : "(%s) bars",
                    text_string(&all));
    }
    sqlite3_finalize(tables);
    ok = ok && text_check(&all, error);
    text_free(&all);
    return ok;
}

static bool choose_symbol(Suggestion *s, bool may_unite, Error *error) {
    const SchemaColumn *symbol = schema_meaning(&s->schema, MEANS_SYMBOL);
    const SchemaColumn *exchange = schema_named(&s->schema, "exchange");
    const SchemaColumn *id =
        schema_named(&s->schema, "instrument_id symbol_id ticker_id asset_id security_id stock_id");
    if (!symbol) {
        return id ? join_names(s, id, error) : !may_unite || unite_siblings(s, error);
    }
    Text shared = {0};
    s->symbol = symbol->name;
    bool ok =
        !exchange || ASK(&shared, s, error,
                         "SELECT 1 FROM \"%w\" GROUP BY \"%w\" HAVING count(DISTINCT \"%w\") > 1",
                         s->schema.table, symbol->name, exchange->name);
    if (shared.length) {
        log_info("some symbols are on several exchanges, so each listing is a series");
        append(&s->select, sqlite3_mprintf("\"%w\" || '.' || \"%w\" AS listing, ", symbol->name,
                                           exchange->name));
        s->symbol = "listing";
    }
    text_free(&shared);
    return ok;
}

static bool choose_bar_size(Suggestion *s, Error *error) {
    const SchemaColumn *size =
        schema_named(&s->schema, "interval frequency timeframe granularity resolution bar_size");
    Text usual = {0};
    bool ok = !size || ASK(&usual, s, error,
                           "SELECT quote(\"%w\") FROM \"%w\" GROUP BY 1 ORDER BY count(*) DESC, 1",
                           size->name, s->schema.table);
    if (usual.length) {
        log_info("keeping bars whose %s is %s, the most common", size->name, usual.data);
        append(&s->where, sqlite3_mprintf(" WHERE bars.\"%w\" = %s", size->name, usual.data));
    }
    text_free(&usual);
    return ok;
}

/* The usual lookback would leave a short history without a window to validate on. */
static bool choose_lookback(Suggestion *s, const char *query, Error *error) {
    Text longest = {0};
    int64_t bars = 0;
    bool ok =
        ASK(&longest, s, error, "SELECT count(\"%w\") FROM (%s) GROUP BY %s%w%s ORDER BY 1 DESC",
            s->target->name, query, s->symbol ? "\"" : "", s->symbol ? s->symbol : "NULL",
            s->symbol ? "\"" : "");
    text_to_integer(&bars, text_string(&longest));
    text_free(&longest);
    if (!ok || bars >= 5 * (int64_t)USUAL_LOOKBACK) {
        return ok;
    }
    log_info("the longest series has only %d bars, so the lookback is shorter than usual",
             (int)bars);
    return settings_put(s->job, "lookback", json_integer(MAX(bars / 5, 1)), error);
}

static bool choose_zone(Suggestion *s, Error *error) {
    Text zone = {0};
    bool ok =
        ASK(&zone, s, error, "SELECT 1 FROM sqlite_master WHERE name = 'tft_zones' AND %Q = 'bars'",
            s->schema.table);
    ok = ok &&
         (!zone.length ||
          ASK(&zone, s, error, "SELECT zone FROM tft_zones GROUP BY 1 ORDER BY count(*) DESC, 1"));
    if (ok && zone.length && strchr("+-", *zone.data)) {
        log_warning("the bars were stamped with offsets such as %s; set data.timezone to their "
                    "market's zone",
                    zone.data);
    } else if (ok && zone.length) {
        log_info("most symbols were imported in the zone %s", zone.data);
        ok = put(s, "data.timezone", zone.data, error);
    }
    text_free(&zone);
    return ok;
}

static bool describe_source(Suggestion *s, bool may_unite, Error *error) {
    append(&s->from, sqlite3_mprintf("\"%w\" bars", s->schema.table));
    int64_t plain = s->from.length;
    Text query = {0};
    bool ok = choose_symbol(s, may_unite, error) && choose_bar_size(s, error);
    text_printf(&query, "SELECT %sbars.* FROM %s%s", text_string(&s->select), text_string(&s->from),
                text_string(&s->where));
    query.failed |= s->select.failed || s->from.failed || s->where.failed;
    bool needs_query = s->select.length || s->where.length || s->from.length != plain;
    ok = ok && text_check(&query, error) &&
         (needs_query ? put(s, "data.query", query.data, error)
                      : put(s, "data.table", s->schema.table, error)) &&
         (!s->symbol || put(s, "data.symbol", s->symbol, error)) &&
         put(s, "data.time", s->schema.time->name, error) && choose_zone(s, error) &&
         choose_target(s, error) && choose_lookback(s, query.data, error);
    text_free(&query);
    return ok;
}

json_t *suggest_job(const char *database, const char *table, Error *error) {
    Suggestion *s = NULL;
    Path path;
    SqlSnapshot snapshot;
    if (!MEMORY_NEW(s, 1, error)) {
        return NULL;
    }
    json_t *job = s->job = json_object();
    bool ok = sql_snapshot_open(&snapshot, database, error) && (s->db = snapshot.db) &&
              path_absolute(&path, ".", database, error) &&
              put(s, "data.database", path.text, error) &&
              (table ? schema_inspect(&s->schema, s->db, table, error)
                     : schema_choose(&s->schema, s->db, error)) &&
              (s->schema.time ||
               error_input(error, "%s has no column of times; choose another table", table)) &&
              describe_source(s, !table, error);
    ok = sql_snapshot_check(&snapshot, error) && ok;
    sql_snapshot_close(&snapshot);
    text_free(&s->select);
    text_free(&s->from);
    text_free(&s->where);
    free(s);
    if (!ok) {
        json_decref(job);
    }
    return ok ? job : NULL;
}
