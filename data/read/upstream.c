#include "data/read/upstream.h"

#include <math.h>
#include <string.h>

#include "data/import/heading.h"
#include "data/read/times.h"

enum { SAMPLE_ROWS = 100 };

#define LEAST_EPOCH_TIME 100000000 /* a smaller number is a count, not a time in 1970 */

typedef struct TimedColumn {
    char *name;
    int times;    /* among the first rows */
    bool is_real; /* it holds measurements, not keys or labels */
    bool is_named_time;
} TimedColumn;

typedef struct TimedTable {
    char *name;
    TimedColumn *columns;
    int count;
    const TimedColumn *time;
} TimedTable;

static void free_table(void *table) {
    TimedTable *t = table;
    for (int i = 0; i < t->count; i++) {
        g_free(t->columns[i].name);
    }
    g_free(t->columns);
    g_free(t->name);
    g_free(t);
}

/* The job's column of times, or else the best named. A name such as listing_date may be a fact
 * about a symbol, so it counts only beside real numbers. */
static const TimedColumn *time_column(const TimedTable *t, int rows, const Job *job) {
    const TimedColumn *best = NULL;
    int best_rank = INT_MAX;
    bool has_reals = false;
    for (int i = 0; i < t->count; i++) {
        has_reals |= t->columns[i].is_real;
    }
    for (const TimedColumn *c = t->columns; c < t->columns + t->count; c++) {
        Sense sense = heading_sense(c->name);
        bool is_plain = !strchr(c->name, '_');
        int rank = INT_MAX;
        if (strcasecmp(c->name, job->data.time) == 0) {
            rank = -1;
        } else if (sense.meaning == MEANS_TIME && (is_plain || has_reals)) {
            rank = sense.rank;
        } else if (has_reals && !c->is_real && sense.meaning == MEANS_NOTHING) {
            rank = INT_MAX - 1;
        }
        if (2 * c->times > rows && rank < best_rank) {
            best = c;
            best_rank = rank;
        }
    }
    return best;
}

static void sample(TimedColumn *column, sqlite3_stmt *row, int i) {
    Time time = 0;
    int type = sqlite3_column_type(row, i);
    bool may_be_time = type == SQLITE_TEXT || column->is_named_time;
    column->is_real |= type == SQLITE_FLOAT;
    column->times += may_be_time && time_from_sql(&time, sqlite3_column_value(row, i)) &&
                     (llabs(time) > LEAST_EPOCH_TIME || strchr(sql_text(row, i), '-'));
}

static bool add_if_timed(Upstream *u, const char *name, const Job *job, Error *error) {
    sqlite3_stmt *rows = NULL;
    if (!sql_prepare(&rows, u->db, error, "SELECT * FROM main.\"%w\" LIMIT %d", name,
                     SAMPLE_ROWS)) {
        return false;
    }
    TimedTable *t = g_new0(TimedTable, 1);
    t->name = g_strdup(name);
    t->count = sqlite3_column_count(rows);
    t->columns = g_new0(TimedColumn, t->count);
    for (int i = 0; i < t->count; i++) {
        const char *declared = sqlite3_column_decltype(rows, i);
        t->columns[i].name = g_strdup(sql_column_name(rows, i));
        Meaning meaning = heading_sense(t->columns[i].name).meaning;
        t->columns[i].is_named_time =
            meaning == MEANS_TIME || strcasecmp(t->columns[i].name, job->data.time) == 0;
        t->columns[i].is_real =
            (declared && strcasecmp(declared, "REAL") == 0) ||
            (meaning >= MEANS_OPEN && meaning <= MEANS_VOLUME) ||
            (job->target.column && strcasecmp(t->columns[i].name, job->target.column) == 0);
    }
    bool ok = true;
    int count = 0;
    for (; sql_next(rows, &ok, error); count++) {
        for (int i = 0; i < t->count; i++) {
            sample(&t->columns[i], rows, i);
        }
    }
    sqlite3_finalize(rows);
    t->time = time_column(t, count, job);
    if (t->time) {
        g_ptr_array_add(u->timed, t);
    } else {
        free_table(t);
    }
    return ok;
}

/* Sets of the names that preparing the query came upon. */
typedef struct Mentions {
    GHashTable *functions, *tables;
} Mentions;

static int note(void *mentions, int action, const char *table, const char *function,
                const char *database, const char *view) {
    Mentions *m = mentions;
    (void)database;
    if (action == SQLITE_FUNCTION) {
        g_hash_table_add(m->functions, g_ascii_strdown(function, -1));
    } else if (action == SQLITE_READ) {
        g_hash_table_add(m->tables, g_ascii_strdown(table, -1));
    }
    if (view) {
        g_hash_table_add(m->tables, g_ascii_strdown(view, -1));
    }
    return SQLITE_OK;
}

static bool sort_tables(Upstream *u, GHashTable *mentioned, const Job *job, Error *error) {
    sqlite3_stmt *all = NULL;
    bool ok = sql_prepare(&all, u->db, error,
                          "SELECT name, lower(name), type = 'view' FROM main.sqlite_master "
                          "WHERE type IN ('table', 'view')");
    while (sql_next(all, &ok, error)) {
        if (!g_hash_table_contains(mentioned, sql_text(all, 1))) {
            continue;
        }
        if (sqlite3_column_int(all, 2)) {
            g_ptr_array_add(u->views, g_strdup(sql_text(all, 0)));
        } else {
            ok = add_if_timed(u, sql_text(all, 0), job, error);
        }
    }
    sqlite3_finalize(all);
    return ok;
}

static bool sort_functions(Upstream *u, GHashTable *mentioned, Error *error) {
    sqlite3_stmt *all = NULL;
    bool ok =
        sql_prepare(&all, u->db, error, "SELECT name FROM pragma_function_list WHERE type != 's'");
    while (sql_next(all, &ok, error)) {
        u->aggregates |= g_hash_table_contains(mentioned, sql_text(all, 0));
    }
    sqlite3_finalize(all);
    u->is_random = g_hash_table_contains(mentioned, "random");
    return ok;
}

bool upstream_find(Upstream *u, const SourceTable *table, const Job *job, Error *error) {
    g_autoptr(GHashTable) functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Mentions mentions = {.functions = functions, .tables = tables};
    sqlite3_stmt *query = NULL;
    *u = (Upstream){.db = table->db,
                    .timed = g_ptr_array_new_with_free_func(free_table),
                    .views = g_ptr_array_new_with_free_func(g_free)};
    sqlite3_set_authorizer(u->db, note, &mentions);
    bool ok = sql_prepare(&query, u->db, error, "SELECT * FROM %s", table->from);
    sqlite3_set_authorizer(u->db, NULL, NULL);
    sqlite3_finalize(query);
    return ok && sort_tables(u, tables, job, error) && sort_functions(u, functions, error);
}

void upstream_free(Upstream *upstream) {
    g_ptr_array_unref(upstream->timed);
    g_ptr_array_unref(upstream->views);
}

static bool is_later(sqlite3_value *stamp, sqlite3_value *cut) {
    Time time = 0;
    return time_from_sql(&time, stamp) && time >= sqlite3_value_int64(cut);
}

/* is_later(time, cut) */
static void call_is_later(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    sqlite3_result_int(context, is_later(values[0], values[1]));
}

/* altered(value, time, cut). The factor varies, so that ratios of two columns change too. */
static void call_altered(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    if (sqlite3_value_type(values[0]) != SQLITE_NULL && is_later(values[1], values[2])) {
        double value = sqlite3_value_double(values[0]);
        sqlite3_result_double(context, value * (3 + sin(1e6 * value)) + 1);
    } else {
        sqlite3_result_value(context, values[0]);
    }
}

/* With main.NAME turned into temp.NAME, for each name that has a stand-in. For g_free(). */
static char *redirect(const Upstream *u, const char *sql) {
    if (!strcasestr(sql, "main")) {
        return g_strdup(sql);
    }
    g_autoptr(GString) pattern = g_string_new("[\"`[]?\\bmain[]\"`]?\\s*\\.\\s*(?=[\"`[]?(?:(?!)");
    for (guint i = 0; i < u->timed->len + u->views->len; i++) {
        const char *name = i < u->views->len
                               ? u->views->pdata[i]
                               : ((TimedTable *)u->timed->pdata[i - u->views->len])->name;
        g_autofree char *escaped = g_regex_escape_string(name, -1);
        g_string_append_printf(pattern, "|%s", escaped);
    }
    g_string_append(pattern, ")(?!\\w))");
    g_autoptr(GRegex) regex = g_regex_new(pattern->str, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return regex ? g_regex_replace_literal(regex, sql, -1, 0, "temp.", 0, NULL) : g_strdup(sql);
}

static bool stand_in_for_table(sqlite3 *db, const TimedTable *t, Time cut, LaterRows later,
                               bool needs_rowid, Error *error) {
    g_autoptr(GString) select = g_string_new("SELECT ");
    for (const TimedColumn *c = t->columns; c < t->columns + t->count; c++) {
        g_string_append(select, c > t->columns ? ", " : "");
        if (later == LATER_ROWS_ALTERED && c->is_real && c != t->time) {
            sql_append(select, "altered(\"%w\", \"%w\", %lld) AS ", c->name, t->time->name,
                       (long long)cut);
        }
        sql_append(select, "\"%w\"", c->name);
    }
    sql_append(select, "%s FROM main.\"%w\"", needs_rowid ? ", rowid AS rowid" : "", t->name);
    if (later == LATER_ROWS_HIDDEN) {
        sql_append(select, " WHERE NOT is_later(\"%w\", %lld)", t->time->name, (long long)cut);
    }
    return sql_run(db, error, "DROP VIEW IF EXISTS temp.\"%w\"; CREATE TEMP VIEW \"%w\" AS %s",
                   t->name, t->name, select->str);
}

/* A stored view reads only stored tables, so it needs a temporary twin to reach the stand-ins. */
static bool stand_in_for_view(const Upstream *u, const char *name, Error *error) {
    g_autofree char *rest = NULL;
    sqlite3_stmt *create = NULL;
    if (!sql_ask(&rest, u->db, error,
                 "SELECT substr(sql, length('CREATE ')) FROM main.sqlite_master WHERE name = %Q "
                 "AND type = 'view'",
                 name) ||
        !sql_run(u->db, error, "DROP VIEW IF EXISTS temp.\"%w\"", name)) {
        return false;
    }
    g_autofree char *redirected = redirect(u, rest);
    bool ok = sql_prepare(&create, u->db, error, "CREATE TEMP %s", redirected);
    sql_next(create, &ok, error);
    sqlite3_finalize(create);
    return ok;
}

static bool stand_in(const Upstream *u, const char *from, Time cut, LaterRows later, Error *error) {
    sqlite3_stmt *query = NULL;
    bool needs_rowid = strcasestr(from, "rowid");
    bool ok = true;
    for (guint i = 0; ok && i < u->timed->len; i++) {
        ok = stand_in_for_table(u->db, u->timed->pdata[i], cut, later, needs_rowid, error);
    }
    for (guint i = 0; ok && i < u->views->len; i++) {
        ok = stand_in_for_view(u, u->views->pdata[i], error);
    }
    ok = ok && sql_prepare(&query, u->db, error, "SELECT * FROM %s", from);
    sqlite3_finalize(query);
    return ok;
}

static bool add_functions(sqlite3 *db, Error *error) {
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    if (sqlite3_create_function(db, "is_later", 2, flags, NULL, call_is_later, NULL, NULL) ||
        sqlite3_create_function(db, "altered", 3, flags, NULL, call_altered, NULL, NULL)) {
        return sql_fail(db, error);
    }
    return true;
}

bool upstream_cut(char **from, const Upstream *u, const SourceTable *table, Time cut,
                  LaterRows later, Error *error) {
    *from = NULL;
    /* The file itself is open read-only, whatever query_only says. */
    if (!add_functions(u->db, error) ||
        !sql_run(u->db, error, "SAVEPOINT cut; PRAGMA query_only = 0")) {
        return false;
    }
    g_autofree char *redirected = redirect(u, table->from);
    bool works = stand_in(u, redirected, cut, later, error);
    if (!works && error->kind != ERROR_INPUT) {
        return false;
    }
    if (!sql_run(u->db, error, "%s RELEASE cut; PRAGMA query_only = 1",
                 works ? "" : "ROLLBACK TO cut;")) {
        return false;
    }
    if (works) {
        *from = g_steal_pointer(&redirected);
    }
    return true;
}
