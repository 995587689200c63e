#include "data/read/query.h"

#include <string.h>

#include "base/log.h"
#include "data/read/times.h"

/* What preparing the query showed. */
typedef struct Findings {
    Names functions, tables;
    Error *error;
} Findings;

static int note(void *findings, int action, const char *first, const char *second,
                const char *database, const char *view) {
    (void)database, (void)view;
    Findings *f = findings;
    bool ok = true;
    if (action == SQLITE_FUNCTION) {
        ok = names_add(&f->functions, second, f->error) >= 0;
    } else if (action == SQLITE_READ) {
        ok = names_add(&f->tables, first, f->error) >= 0;
    }
    return ok ? SQLITE_OK : SQLITE_DENY;
}

static bool has_row(bool *has, sqlite3 *db, Error *error, const char *format, const char *a,
                    const char *b) {
    sqlite3_stmt *query = NULL;
    bool ok = sql_prepare(&query, db, error, format, a, b);
    *has = sql_next(query, &ok, error);
    sqlite3_finalize(query);
    return ok;
}

static bool inspect(Findings *f, SourceTable *table, Error *error) {
    sqlite3_stmt *query = NULL;
    Error strict;
    sqlite3_db_config(table->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    if (!sql_prepare(&query, table->db, &strict, "SELECT * FROM %s", table->from.data)) {
        log_warning("data.query has a word in double quotes that names no column, and is taken for "
                    "a text (%s)",
                    strict.message);
    }
    sqlite3_finalize(query);
    sqlite3_db_config(table->db, SQLITE_DBCONFIG_DQS_DML, 1, NULL);
    sqlite3_set_authorizer(table->db, note, f);
    bool ok = sql_prepare(&query, table->db, error, "SELECT * FROM %s", table->from.data);
    sqlite3_set_authorizer(table->db, NULL, NULL);
    sqlite3_finalize(query);
    for (int i = 0; ok && !table->aggregates && i < f->functions.count; i++) {
        ok = has_row(&table->aggregates, table->db, error,
                     "SELECT 1 FROM pragma_function_list WHERE name = lower(%Q) AND type != 's'%s",
                     f->functions.items[i], "");
    }
    return ok;
}

static void call_has_come(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    Time time = 0;
    sqlite3_result_int(context,
                       !time_from_sql(&time, values[0]) || time <= sqlite3_value_int64(values[1]));
}

/* Each table that has the job's column of times gives way to its own rows up to that time. */
static bool shadow(bool *is_whole, SourceTable *table, const Findings *f, const Job *job,
                   Time as_of, Error *error) {
    Text from = {0};
    bool ok = true;
    for (int i = 0; ok && i < f->tables.count; i++) {
        const char *name = f->tables.items[i];
        bool is_view = false;
        bool timed = false;
        ok = has_row(&is_view, table->db, error,
                     "SELECT 1 FROM sqlite_master WHERE name = %Q AND type = %Q", name, "view") &&
             has_row(&timed, table->db, error,
                     "SELECT 1 FROM pragma_table_info(%Q) WHERE name = %Q COLLATE NOCASE", name,
                     job->data.time);
        *is_whole &= timed && !is_view;
        char *part = sqlite3_mprintf(
            "%s \"%w\" AS (SELECT * FROM main.\"%w\" WHERE has_come(\"%w\", %lld))",
            from.length ? "," : "(WITH", name, name, job->data.time, (long long)as_of);
        from.failed |= !part;
        text_printf(&from, "%s", timed && part ? part : "");
        sqlite3_free(part);
    }
    if (from.length) {
        text_printf(&from, " SELECT * FROM %s)", table->from.data);
        text_clear(&table->from);
        text_printf(&table->from, "%s", text_string(&from));
    }
    ok = ok && text_check(&from, error) && text_check(&table->from, error);
    text_free(&from);
    return ok && (sqlite3_create_function(table->db, "has_come", 2, SQLITE_UTF8, NULL,
                                          call_has_come, NULL, NULL) == SQLITE_OK ||
                  sql_fail(table->db, error));
}

static bool needs_later_rows(const Job *job, const SourceTable *table) {
    const Inputs *known = &job->inputs[ROLE_KNOWN];
    bool needs = false;
    for (int i = 0; i < known->count; i++) {
        for (int c = 0; c < table->columns.count; c++) {
            needs |= strcasecmp(known->items[i].column, table->columns.items[c]) == 0;
        }
    }
    return needs;
}

bool query_confine(SourceTable *table, const Job *job, Time as_of, Error *error) {
    Findings f = {.error = error};
    bool ok = inspect(&f, table, error);
    if (ok && table->aggregates && as_of != TIME_MAX) {
        bool is_whole = !needs_later_rows(job, table) && !strcasestr(job->data.query, "main.");
        ok = !is_whole || shadow(&is_whole, table, &f, job, as_of, error);
        if (ok && !is_whole) {
            log_warning("data.query aggregates, and cannot be kept from rows after %s, so results "
                        "may look ahead; "
                        "have it read only tables with the column %s, and no known column",
                        time_brief(as_of).text, job->data.time);
        }
    }
    names_free(&f.functions);
    names_free(&f.tables);
    return ok;
}
