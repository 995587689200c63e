#include "data/read/query.h"

#include "base/log.h"
#include "data/read/upstream.h"

static void warn_of_quoted_texts(const SourceTable *table) {
    sqlite3_stmt *query = NULL;
    Error strict;
    sqlite3_db_config(table->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    if (!sql_prepare(&query, table->db, &strict, "SELECT * FROM %s", table->from)) {
        log_warning("data.query has a word in double quotes that names no column, and is taken for "
                    "a text (%s)",
                    strict.message);
    }
    sqlite3_finalize(query);
    sqlite3_db_config(table->db, SQLITE_DBCONFIG_DQS_DML, 1, NULL);
}

static bool needs_later_rows(const Job *job, const SourceTable *table) {
    const Inputs *known = &job->inputs[ROLE_KNOWN];
    for (int i = 0; i < known->count; i++) {
        if (!known->items[i].table && table_column(table, known->items[i].column)) {
            return true;
        }
    }
    return false;
}

bool query_confine(SourceTable *table, const Job *job, Time as_of, Error *error) {
    Upstream upstream;
    char *from = NULL;
    warn_of_quoted_texts(table);
    if (as_of == TIME_MAX || needs_later_rows(job, table)) {
        return true;
    }
    bool ok = upstream_find(&upstream, table, job, error);
    if (ok && upstream.aggregates) {
        ok = upstream_cut(&from, &upstream, table, as_of + 1, LATER_ROWS_HIDDEN, error);
    }
    if (from) {
        g_free(table->from);
        table->from = from;
    }
    upstream_free(&upstream);
    return ok;
}
