#include "data/read/walk.h"

#define LEAST_SYMBOL "SELECT \"%w\" FROM %s WHERE \"%w\" %s ORDER BY 1 LIMIT 1"
#define ONE_SYMBOL "%s WHERE \"%w\" = ?1 AND \"%w\" < ?2 ORDER BY \"%w\" DESC"

enum { FEW_INSTRUCTIONS = 20000 };

static int give_up(void *context) {
    (void)context;
    return 1;
}

/* Whether the statement reaches its first row at once, with no scan, sort or index of its own. If
 * it cannot even run, a full read will say why. */
static bool seeks(sqlite3_stmt *statement) {
    sqlite3 *db = sqlite3_db_handle(statement);
    sqlite3_progress_handler(db, FEW_INSTRUCTIONS, give_up, NULL);
    int status = sqlite3_step(statement);
    sqlite3_progress_handler(db, 0, NULL, NULL);
    return status == SQLITE_ROW &&
           sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_FULLSCAN_STEP, false) == 0 &&
           sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_SORT, false) == 0 &&
           sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_AUTOINDEX, false) == 0;
}

/* Tries the two queries that a bounded read is made of, on the first symbol. */
bool walk_is_quick(bool *indexed, const Reader *r, Error *error) {
    const char *symbol = r->job->data.symbol;
    const char *time = r->job->data.time;
    const char *from = r->table->from;
    sqlite3_stmt *first = NULL;
    sqlite3_stmt *rows = NULL;
    *indexed = false;
    if (!symbol || !r->example) {
        return true;
    }
    bool ok =
        sql_prepare(&first, r->table->db, error, LEAST_SYMBOL, symbol, from, symbol, "NOTNULL") &&
        sql_prepare(&rows, r->table->db, error, ONE_SYMBOL, r->select->str, symbol, time, time);
    if (ok && seeks(first)) {
        sqlite3_bind_value(rows, 1, sqlite3_column_value(first, 0));
        time_to_sql(rows, 2, TIME_MAX, r->example);
        *indexed = seeks(rows);
    }
    sqlite3_finalize(first);
    sqlite3_finalize(rows);
    return ok;
}

static bool bind_symbol(sqlite3_stmt *statement, sqlite3_value *symbol, Error *error) {
    return sqlite3_bind_value(statement, 1, symbol) == SQLITE_OK ||
           sql_fail(sqlite3_db_handle(statement), error);
}

bool walk_open(SymbolWalk *w, const Reader *r, Time until, Error *error) {
    const char *symbol = r->job->data.symbol;
    const char *time = r->job->data.time;
    const char *from = r->table->from;
    sqlite3 *db = r->table->db;
    *w = (SymbolWalk){0};
    if (!sql_prepare(&w->rows, db, error, ONE_SYMBOL, r->select->str, symbol, time, time) ||
        !sql_prepare(&w->first, db, error, LEAST_SYMBOL, symbol, from, symbol, "NOTNULL") ||
        !sql_prepare(&w->next, db, error, LEAST_SYMBOL, symbol, from, symbol, "> ?")) {
        return false;
    }
    time_to_sql(w->rows, 2, until, r->example);
    return true;
}

const char *walk_next(SymbolWalk *w, bool *ok, Error *error) {
    sqlite3_stmt *found = w->symbol ? w->next : w->first;
    sqlite3_reset(w->rows);
    sqlite3_reset(found);
    if (w->symbol) {
        *ok = *ok && bind_symbol(found, w->symbol, error);
    }
    if (!sql_next(found, ok, error)) {
        return NULL;
    }
    sqlite3_value_free(w->symbol);
    w->symbol = sql_copy(found, 0);
    *ok = bind_symbol(w->rows, w->symbol, error);
    return *ok ? sql_text(found, 0) : NULL;
}

void walk_close(SymbolWalk *w) {
    sqlite3_finalize(w->first);
    sqlite3_finalize(w->next);
    sqlite3_finalize(w->rows);
    sqlite3_value_free(w->symbol);
}
