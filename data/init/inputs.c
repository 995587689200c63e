/* Which other columns are inputs. One becomes known only if it has values after the last bar, since
 * a column that is filled afterwards would hand the model its answer. The rest are named. */
#include <string.h>

#include "base/log.h"
#include "config/job.h"
#include "data/calendar.h"
#include "data/init/suggestion.h"
#include "data/read/times.h"

enum { USUAL_HORIZON = 5, MOST_KINDS = 32 /* of event */, MOST_NAMED = 20 };

typedef struct Choice {
    json_t *known;
    GPtrArray *others, *forecasts, *past_events; /* names, of what is not used */
} Choice;

static bool has_room(const Choice *c) {
    return json_array_size(c->known) < MAX_INPUTS - 2;
}

static bool is_observed(const Suggestion *s, const SchemaColumn *column) {
    const json_t *first = json_array_get(json_object_get(s->job, "observed"), 0);
    return strcmp(json_text_at(first, "column", ""), column->name) == 0;
}

static bool is_spare(const Schema *schema, const SchemaColumn *column) {
    Meaning meaning = column->sense.meaning;
    return column != schema->time && !schema_is_key(column) && meaning != MEANS_TIME &&
           (meaning < MEANS_OPEN || meaning == MEANS_OTHER_FIELD);
}

/* Whether the column has a value for each step after the last bar, and is more than a label. */
static bool is_held_ahead(bool *held, const Suggestion *s, const char *column, Error *error) {
    const char *time = s->schema.time->name;
    int64_t horizon = json_integer_at(s->job, "horizon");
    g_autofree char *ahead = NULL;
    g_autofree char *varies = NULL;
    g_autoptr(GString) groups = g_string_new("");
    sql_append(groups, s->symbol ? "\"%w\"" : "NULL", s->symbol);
    bool ok = sql_ask(&ahead, s->db, error,
                      "SELECT 1 FROM (%s) WHERE \"%w\" > %s AND \"%w\" != '' GROUP BY %s "
                      "HAVING count(*) >= %lld",
                      s->query, time, s->specimen.last, column, groups->str,
                      (long long)(horizon ? horizon : USUAL_HORIZON));
    if (ok && ahead) {
        ok = sql_ask(&varies, s->db, error,
                     "SELECT 1 FROM (%s) GROUP BY %s HAVING min(\"%w\") != max(\"%w\")", s->query,
                     groups->str, column, column);
    }
    *held = varies != NULL;
    return ok;
}

static bool has_later_rows(bool *has, const Suggestion *s, Error *error) {
    g_autofree char *found = NULL;
    bool ok = sql_ask(&found, s->db, error, "SELECT 1 FROM (%s) WHERE \"%w\" > %s", s->query,
                      s->schema.time->name, s->specimen.last);
    *has = found != NULL;
    return ok;
}

static bool sort_columns(Choice *c, const Suggestion *s, Error *error) {
    const Schema *schema = &s->schema;
    bool has_future = false;
    if (!has_later_rows(&has_future, s, error)) {
        return false;
    }
    for (const SchemaColumn *k = schema->columns; k < schema->columns + schema->count; k++) {
        bool held = false;
        if (!is_spare(schema, k) || k == s->target || k->name == s->symbol ||
            k->sense.meaning == MEANS_SYMBOL || is_observed(s, k)) {
            continue;
        }
        if (has_future && !is_held_ahead(&held, s, k->name, error)) {
            return false;
        }
        if (held && has_room(c)) {
            log_info("%s is known: the future rows hold it", k->name);
            json_array_append_new(c->known, json_text(k->name));
        } else if (strstr(heading_fold(k->name).text, "forecast")) {
            g_ptr_array_add(c->forecasts, g_strdup(k->name));
        } else if (k->numbers + k->texts > 0) {
            g_ptr_array_add(c->others, g_strdup(k->name));
        }
    }
    return true;
}

/* What a column of another table holds, where it is neither empty nor zero. */
typedef struct Occurrences {
    Time first, last;
    int64_t count, kinds; /* of distinct times, and of values */
} Occurrences;

static bool count_occurrences(Occurrences *o, sqlite3 *db, const Schema *table, const char *column,
                              Error *error) {
    sqlite3_stmt *row = NULL;
    bool ok =
        sql_prepare(&row, db, error,
                    "SELECT min(t), max(t), count(DISTINCT t), count(DISTINCT v) FROM "
                    "(SELECT \"%w\" AS t, \"%w\" AS v FROM \"%w\") WHERE v NOT IN (0, '', '0')",
                    table->time->name, column, table->table);
    *o = (Occurrences){0};
    if (sql_next(row, &ok, error) && time_from_sql(&o->first, sqlite3_column_value(row, 0)) &&
        time_from_sql(&o->last, sqlite3_column_value(row, 1))) {
        o->count = sqlite3_column_int64(row, 2);
        o->kinds = sqlite3_column_int64(row, 3);
    }
    sqlite3_finalize(row);
    return ok;
}

static bool sort_events(Choice *c, const Suggestion *s, const Schema *table, Error *error) {
    const GArray *times = s->specimen.times;
    Time newest = g_array_index(times, Time, times->len - 1);
    for (const SchemaColumn *k = table->columns; k < table->columns + table->count; k++) {
        Occurrences o;
        if (!is_spare(table, k) || k == schema_named(table, "symbol ticker") ||
            (s->symbol && strcasecmp(k->name, s->symbol) == 0)) {
            continue;
        }
        if (!count_occurrences(&o, s->db, table, k->name, error)) {
            return false;
        }
        bool is_flag_or_kind = o.kinds <= MOST_KINDS && 2 * o.kinds <= o.count;
        bool is_sparse = 2 * o.count * s->specimen.interval <= o.last - o.first;
        if (o.count == 0 || o.first > newest || !(is_flag_or_kind || is_sparse)) {
            continue;
        }
        if (o.last > newest && (is_flag_or_kind || k->numbers > k->texts) && has_room(c)) {
            log_info("%s of the table %s is known: it has events after the last bar", k->name,
                     table->table);
            json_array_append_new(c->known, json_pack("{so so}", "table", json_text(table->table),
                                                      "column", json_text(k->name)));
        } else {
            g_ptr_array_add(c->past_events, g_strdup_printf("%s.%s", table->table, k->name));
        }
    }
    return true;
}

/* A table of events has times, and no prices. */
static bool sort_tables(Choice *c, const Suggestion *s, Error *error) {
    sqlite3_stmt *names = NULL;
    Schema table;
    bool ok = sql_prepare(&names, s->db, error,
                          "SELECT name FROM sqlite_master WHERE type = 'table' AND name != %Q "
                          "COLLATE NOCASE AND name NOT GLOB 'tft_*' AND name NOT GLOB 'sqlite_*' "
                          "AND sql NOT LIKE 'CREATE VIRTUAL%%' ORDER BY 1",
                          s->schema.table);
    while (sql_next(names, &ok, error)) {
        ok = schema_inspect(&table, s->db, sql_text(names, 0), error);
        if (ok && table.time && table.time->sense.meaning == MEANS_TIME &&
            !schema_meaning(&table, MEANS_CLOSE) &&
            !schema_named(&table, heading_fold(s->target->name).text)) {
            ok = sort_events(c, s, &table, error);
        }
    }
    sqlite3_finalize(names);
    return ok;
}

static void name(const GPtrArray *names, const char *what, const char *advice) {
    g_autoptr(GString) list = g_string_new("");
    for (guint i = 0; i < MIN(names->len, MOST_NAMED); i++) {
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    }
    if (names->len > MOST_NAMED) {
        g_string_append_printf(list, " and %u more", names->len - MOST_NAMED);
    }
    if (names->len > 0) {
        log_info("%s: %s; %s", what, list->str, advice);
    }
}

/* A list takes the place of the defaults, so it starts with them. */
static bool put_known(Suggestion *s, const json_t *known, Error *error) {
    json_t *all = json_array();
    if (s->specimen.interval < 4 * DAY) {
        json_array_append_new(all, json_string("day_of_week"));
    }
    if (interval_is_intraday(s->specimen.interval)) {
        json_array_append_new(all, json_string("hour"));
    }
    json_array_extend(all, (json_t *)known);
    return settings_put(s->job, "known", all, error);
}

bool suggest_inputs(Suggestion *s, Error *error) {
    if (s->specimen.interval <= 0) {
        return true;
    }
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) forecasts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) past_events = g_ptr_array_new_with_free_func(g_free);
    Choice c = {.known = json_array(),
                .others = others,
                .forecasts = forecasts,
                .past_events = past_events};
    bool ok = sort_columns(&c, s, error) && sort_tables(&c, s, error) &&
              (json_array_size(c.known) == 0 || put_known(s, c.known, error));
    name(forecasts, "not used, as future rows do not hold them for the whole horizon",
         "if they are published before the bars that they are for, add them to known");
    name(others, "other columns",
         "add any to observed or static, or to known if it is known ahead");
    name(past_events, "events that are not used",
         "if they are announced ahead, add each to known as {\"table\": ..., \"column\": ...}");
    json_decref(c.known);
    return ok;
}
