/* Which rows a job reads, and which column names their symbols. */
#include <string.h>

#include "base/log.h"
#include "data/init/suggestion.h"

enum { MOST_SIBLINGS = 400 /* in one UNION, as SQLite allows 500 */ };

/* The parts of a query; all are empty for a plain table. */
typedef struct Clauses {
    GString *select; /* before bars.* */
    GString *from;   /* in place of the table */
    GString *rest;   /* a join or a condition */
} Clauses;

/* A column such as instrument_id leads to a table that has the symbols' names. */
static bool join_names(Clauses *c, Suggestion *s, const SchemaColumn *id, Error *error) {
    g_autofree char *table = NULL;
    Schema names = {0};
    int stem = (int)strlen(id->name) - (int)strlen("_id");
    s->symbol = id->name;
    if (!sql_ask(&table, s->db, error,
                 "SELECT name FROM sqlite_master WHERE lower(name) IN (lower('%.*q'), "
                 "lower('%.*qs'))",
                 stem, id->name, stem, id->name) ||
        (table && !schema_inspect(&names, s->db, table, error))) {
        return false;
    }
    const SchemaColumn *name = schema_meaning(&names, MEANS_SYMBOL);
    const SchemaColumn *key = schema_named(&names, heading_fold(id->name).text);
    if (!key) {
        key = schema_named(&names, "id");
    }
    if (name && key) {
        log_info("symbols are named in the table %s", table);
        s->symbol = "symbol";
        sql_append(c->select, "names.\"%w\" AS symbol, ", name->name);
        sql_append(c->rest, " JOIN \"%w\" names ON names.\"%w\" = bars.\"%w\"", table, key->name,
                   id->name);
    }
    return true;
}

/* Tables with the same columns, and no symbol among them, are a symbol each. */
static bool unite_siblings(Clauses *c, Suggestion *s, Error *error) {
    sqlite3_stmt *tables = NULL;
    g_autoptr(GString) all = g_string_new("");
    int count = 0;
    bool ok = sql_prepare(&tables, s->db, error,
                          "SELECT t.name FROM sqlite_master t WHERE type = 'table' AND "
                          "(SELECT group_concat(name) FROM pragma_table_info(t.name)) = "
                          "(SELECT group_concat(name) FROM pragma_table_info(%Q)) ORDER BY 1",
                          s->schema.table);
    for (; sql_next(tables, &ok, error); count++) {
        if (count > 0) {
            g_string_append(all,
                            count % MOST_SIBLINGS ? " UNION ALL " : ") UNION ALL SELECT * FROM (");
        }
        sql_append(all, "SELECT %Q AS symbol, * FROM \"%w\"", sql_text(tables, 0),
                   sql_text(tables, 0));
    }
    sqlite3_finalize(tables);
    if (count > 1) {
        log_info("%d tables have the same columns, so each is taken as a symbol", count);
        s->symbol = "symbol";
        sql_append(c->from, count > MOST_SIBLINGS ? "(SELECT * FROM (%s))" : "(%s)", all->str);
    }
    return ok;
}

static bool part_listings(Clauses *c, Suggestion *s, Error *error) {
    const SchemaColumn *exchange = schema_named(&s->schema, "exchange");
    g_autofree char *shared = NULL;
    if (exchange &&
        !sql_ask(&shared, s->db, error,
                 "SELECT 1 FROM \"%w\" GROUP BY \"%w\" HAVING count(DISTINCT \"%w\") > 1",
                 s->schema.table, s->symbol, exchange->name)) {
        return false;
    }
    if (shared) {
        log_info("some symbols are on several exchanges, so each listing is a series");
        sql_append(c->select, "\"%w\" || '.' || \"%w\" AS listing, ", s->symbol, exchange->name);
        s->symbol = "listing";
    }
    return true;
}

/* A column such as region names the series, if its values tell rows of one time apart. */
static bool find_places(Suggestion *s, Error *error) {
    const Schema *schema = &s->schema;
    for (const SchemaColumn *c = schema->columns; c < schema->columns + schema->count; c++) {
        g_autofree char *parts = NULL;
        if (heading_is(c->name, MEANS_PLACE) &&
            !sql_ask(&parts, s->db, error,
                     "SELECT 1 FROM \"%w\" GROUP BY \"%w\" HAVING count(DISTINCT \"%w\") > 1",
                     schema->table, schema->time->name, c->name)) {
            return false;
        }
        if (parts) {
            log_info("each %s is a series", c->name);
            s->symbol = c->name;
            break;
        }
    }
    return true;
}

static bool choose_symbol(Clauses *c, Suggestion *s, bool may_unite, Error *error) {
    const SchemaColumn *symbol = schema_meaning(&s->schema, MEANS_SYMBOL);
    const SchemaColumn *id =
        schema_named(&s->schema, "instrument_id symbol_id ticker_id asset_id security_id stock_id");
    if (symbol) {
        s->symbol = symbol->name;
        return part_listings(c, s, error);
    }
    if (id) {
        return join_names(c, s, id, error);
    }
    if (!find_places(s, error)) {
        return false;
    }
    return s->symbol || !may_unite || unite_siblings(c, s, error);
}

static bool choose_bar_size(Clauses *c, const Suggestion *s, Error *error) {
    const SchemaColumn *size =
        schema_named(&s->schema, "interval frequency timeframe granularity resolution bar_size");
    g_autofree char *usual = NULL;
    if (size && !sql_ask(&usual, s->db, error,
                         "SELECT quote(\"%w\") FROM \"%w\" GROUP BY 1 ORDER BY count(*) DESC, 1",
                         size->name, s->schema.table)) {
        return false;
    }
    if (usual) {
        log_info("keeping bars whose %s is %s, the most common", size->name, usual);
        sql_append(c->rest, " WHERE bars.\"%w\" = %s", size->name, usual);
    }
    return true;
}

bool suggest_source(Suggestion *s, bool may_unite, Error *error) {
    g_autoptr(GString) select = g_string_new("");
    g_autoptr(GString) from = g_string_new("");
    g_autoptr(GString) rest = g_string_new("");
    Clauses clauses = {.select = select, .from = from, .rest = rest};
    if (!choose_symbol(&clauses, s, may_unite, error) || !choose_bar_size(&clauses, s, error)) {
        return false;
    }
    bool is_plain = select->len + from->len + rest->len == 0;
    if (from->len == 0) {
        sql_append(from, "\"%w\"", s->schema.table);
    }
    s->query = g_strdup_printf("SELECT %sbars.* FROM %s bars%s", select->str, from->str, rest->str);
    bool ok = is_plain ? suggestion_put(s, "data.table", s->schema.table, error)
                       : suggestion_put(s, "data.query", s->query, error);
    return ok && (!s->symbol || suggestion_put(s, "data.symbol", s->symbol, error)) &&
           suggestion_put(s, "data.time", s->schema.time->name, error);
}
