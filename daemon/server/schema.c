#include "daemon/server/schema.h"

#include "base/macros.h"

enum { APPLICATION_ID = 0x74667464 }; /* "tftd" */

/* Step n takes version n to n + 1. A step that has been released never changes. */
static const char *const migrations[] = {
    "CREATE TABLE jobs ("
    "  name TEXT PRIMARY KEY, current INTEGER, previous INTEGER, baseline INTEGER, pinned INTEGER,"
    "  last_tick REAL, last_success REAL, fingerprint TEXT, marks TEXT);"
    "CREATE TABLE runs ("
    "  id INTEGER PRIMARY KEY, job TEXT NOT NULL, state TEXT NOT NULL, scheduled INTEGER,"
    "  step INTEGER, restarts INTEGER, exit_status INTEGER, queued_at REAL, started_at REAL,"
    "  ended_at REAL, fingerprint TEXT, message TEXT, document TEXT, summary TEXT);"
    "CREATE VIEW models AS SELECT id AS model, job, json_extract(summary, '$.verdict') AS verdict,"
    "  message AS reason FROM runs WHERE state = 'succeeded';"
    "CREATE TABLE publications ("
    "  publication INTEGER PRIMARY KEY AUTOINCREMENT, job TEXT NOT NULL, published_at TEXT NOT "
    "NULL,"
    "  model INTEGER NOT NULL, baseline INTEGER, kind TEXT, target TEXT, newest TEXT, fingerprint "
    "TEXT);"
    "CREATE INDEX publications_by_job ON publications (job, publication);"
    "CREATE TABLE forecasts ("
    "  job TEXT NOT NULL, publication INTEGER NOT NULL, published_at TEXT NOT NULL,"
    "  model INTEGER NOT NULL, symbol TEXT NOT NULL, origin TEXT NOT NULL, origin_value REAL,"
    "  step INTEGER NOT NULL, time TEXT NOT NULL, quantile REAL NOT NULL, value REAL,"
    "  status TEXT NOT NULL, PRIMARY KEY (publication, symbol, step, quantile)) WITHOUT ROWID;"
    "CREATE INDEX forecasts_by_origin ON forecasts (job, symbol, origin, step);"
    "CREATE VIEW latest_forecasts AS SELECT * FROM forecasts"
    "  WHERE publication IN (SELECT max(publication) FROM publications GROUP BY job);"
    "CREATE TABLE scores ("
    "  job TEXT NOT NULL, symbol TEXT NOT NULL, origin TEXT NOT NULL, step INTEGER NOT NULL,"
    "  publication INTEGER NOT NULL, time TEXT NOT NULL, outcome REAL, loss REAL, covered INTEGER,"
    "  PRIMARY KEY (job, origin, symbol, step)) WITHOUT ROWID;"
    "CREATE TABLE history ("
    "  job TEXT NOT NULL, symbol TEXT NOT NULL, time TEXT NOT NULL, value REAL,"
    "  PRIMARY KEY (job, symbol, time)) WITHOUT ROWID;",

    "ALTER TABLE jobs ADD COLUMN told TEXT;"
    "ALTER TABLE jobs ADD COLUMN publication_error TEXT;"
    "ALTER TABLE runs ADD COLUMN stop_asked INTEGER;"
    "ALTER TABLE runs ADD COLUMN experiment INTEGER;"
    "ALTER TABLE publications ADD COLUMN checksum TEXT;"
    "ALTER TABLE publications ADD COLUMN version TEXT;"
    "ALTER TABLE publications ADD COLUMN data_fingerprint TEXT;"
    "ALTER TABLE publications ADD COLUMN document TEXT;"
    "ALTER TABLE publications ADD COLUMN next_due INTEGER;"
    "ALTER TABLE publications ADD COLUMN interval INTEGER;"
    "ALTER TABLE publications ADD COLUMN quantiles TEXT;"
    "UPDATE publications SET quantiles = (SELECT json_group_array(quantile) FROM"
    "  (SELECT DISTINCT quantile FROM forecasts WHERE publication = publications.publication"
    "   ORDER BY 1));"
    "ALTER TABLE forecasts ADD COLUMN baseline REAL;"
    "ALTER TABLE forecasts ADD COLUMN kind TEXT;"
    "ALTER TABLE forecasts ADD COLUMN target TEXT;"
    "UPDATE forecasts SET (kind, target) ="
    "  (SELECT kind, target FROM publications p WHERE p.publication = forecasts.publication);"
    "ALTER TABLE scores ADD COLUMN baseline_loss REAL;"
    "ALTER TABLE scores ADD COLUMN baseline_covered INTEGER;"
    "CREATE TABLE risk ("
    "  job TEXT NOT NULL, publication INTEGER NOT NULL, published_at TEXT NOT NULL,"
    "  model INTEGER NOT NULL, symbol TEXT NOT NULL, origin TEXT NOT NULL, step INTEGER NOT NULL,"
    "  time TEXT NOT NULL, level REAL NOT NULL, var REAL, es REAL, status TEXT NOT NULL,"
    "  volatility REAL, PRIMARY KEY (publication, symbol, step, level)) WITHOUT ROWID;"
    "CREATE VIEW latest_risk AS SELECT * FROM risk"
    "  WHERE publication IN (SELECT max(publication) FROM publications GROUP BY job);"
    "CREATE TABLE risk_scores ("
    "  job TEXT NOT NULL, symbol TEXT NOT NULL, origin TEXT NOT NULL, step INTEGER NOT NULL,"
    "  level REAL NOT NULL, publication INTEGER NOT NULL, var REAL, loss REAL, exception INTEGER,"
    "  PRIMARY KEY (job, origin, symbol, step, level)) WITHOUT ROWID;",
};

bool schema_upgrade(sqlite3 *db, Error *error) {
    const char *path = sqlite3_db_filename(db, "main");
    sqlite3_stmt *query = NULL;
    bool ok = sql_prepare(
        &query, db, error,
        "SELECT user_version, application_id = %d OR NOT EXISTS (SELECT 1 FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id",
        APPLICATION_ID);
    bool has_row = sql_next(query, &ok, error);
    int version = has_row ? sqlite3_column_int(query, 0) : 0;
    bool is_ours = has_row && sqlite3_column_int(query, 1);
    sqlite3_finalize(query);
    if (ok && (!is_ours || version < 0)) {
        return error_input(error, "%s is not tftd's database; choose another state folder", path);
    }
    if (version > COUNT_OF(migrations)) {
        return error_input(error,
                           "%s has schema version %d and this tftd knows up to %d; upgrade tftd",
                           path, version, COUNT_OF(migrations));
    }
    /* A reader that may not write needs the WAL's files to be there while tftd is down. */
    sqlite3_file_control(db, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    ok = ok && sql_run(db, error,
                       "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                       "PRAGMA journal_size_limit = 16777216");
    for (; ok && version < COUNT_OF(migrations); version++) {
        ok = sql_run(
            db, error,
            "BEGIN IMMEDIATE; %s PRAGMA user_version = %d; PRAGMA application_id = %d; COMMIT",
            migrations[version], version + 1, APPLICATION_ID);
    }
    return ok;
}
