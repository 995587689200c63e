#include "daemon/server/store/database.h"

#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "daemon/server/store/functions.h"
#include "daemon/server/store/query.h"

enum { APPLICATION_ID = 0x74667464 }; /* "tftd" */

EMBED_SQL(schema_1);
EMBED_SQL(schema_2);
EMBED_SQL(schema_3);

/* Step n takes version n to n + 1. A step that has been released never changes. */
static const char *const migrations[] = {schema_1_sql, schema_2_sql, schema_3_sql};
enum { SCHEMA_VERSION = G_N_ELEMENTS(migrations) };

typedef struct Header {
    int64_t user_version, application_id, tables;
    char quick_check[8];
} Header;

static const Field header_fields[] = {FIELD(Header, user_version),
                                      FIELD(Header, application_id),
                                      FIELD(Header, tables),
                                      FIELD(Header, quick_check),
                                      {0}};

/* A crash leaves a log of the last commits. Only a checkpoint writes the file after the log, unless
 * someone has put another file in its place. */
static bool may_be_replaced(const char *path) {
    g_autofree char *log_path = g_strconcat(path, "-wal", NULL);
    struct stat file;
    struct stat log;
    if (stat(path, &file) != 0 || stat(log_path, &log) != 0 || log.st_size == 0) {
        return false;
    }
    if (file.st_ctim.tv_sec != log.st_mtim.tv_sec) {
        return file.st_ctim.tv_sec > log.st_mtim.tv_sec;
    }
    return file.st_ctim.tv_nsec > log.st_mtim.tv_nsec;
}

/* SQLite would apply the log to whatever file it finds. A reader sees the result without writing
 * it. */
static bool check_log_fits(const char *path, Error *error) {
    sqlite3 *db = NULL;
    Header header = {0};
    log_info("checking %s against its log, which may take a while", path);
    if (!sql_open(&db, path, false, error)) {
        return false;
    }
    bool ok =
        query_row((Record){header_fields, &header}, db, "PRAGMA quick_check(1)", NO_VALUES, error);
    bool is_damaged =
        ok ? strcmp(header.quick_check, "ok") != 0 : sqlite3_errcode(db) == SQLITE_CORRUPT;
    sqlite3_close(db);
    if (is_damaged) {
        return error_input(
            error,
            "%s does not fit the log that a crash left beside it; if it was restored "
            "from a copy, remove tftd.db-wal and tftd.db-shm, and start again",
            path);
    }
    return ok;
}

static bool read_version(int *version, sqlite3 *db, const char *path, Error *error) {
    static const char script[] = "PRAGMA user_version; PRAGMA application_id;"
                                 "SELECT count(*) AS tables FROM sqlite_master";
    Header header = {0};
    if (!query_row((Record){header_fields, &header}, db, script, NO_VALUES, error)) {
        return false;
    }
    *version = (int)header.user_version;
    if (*version < 0 || (header.tables > 0 && header.application_id != APPLICATION_ID)) {
        return error_input(error, "%s is not tftd's database; choose another state folder", path);
    }
    if (*version > SCHEMA_VERSION) {
        return error_input(error,
                           "%s has schema version %d and this tftd knows up to %d; upgrade tftd",
                           path, *version, SCHEMA_VERSION);
    }
    return true;
}

/* All steps are one transaction, so a failure leaves what the last release can still open. */
static bool migrate(sqlite3 *db, int version, Error *error) {
    if (!sql_run(db, error, "BEGIN IMMEDIATE")) {
        return false;
    }
    for (; version < SCHEMA_VERSION; version++) {
        if (!query_run(db, migrations[version], NO_VALUES, error)) {
            return error_prefix(error, "migrating to schema %d", version + 1);
        }
    }
    return sql_run(db, error, "PRAGMA user_version = %d; PRAGMA application_id = %d; COMMIT",
                   SCHEMA_VERSION, APPLICATION_ID);
}

bool database_open(sqlite3 **db, const char *path, Error *error) {
    int version = 0;
    if (may_be_replaced(path) && !check_log_fits(path, error)) {
        return false;
    }
    if (!sql_open(db, path, true, error)) {
        return false;
    }
    if (!read_version(&version, *db, path, error)) {
        return false;
    }
    /* A reader that may not write needs the WAL's files to be there while tftd is down. */
    sqlite3_file_control(*db, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    if (!sql_run(*db, error,
                 "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                 "PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = OFF")) {
        return false;
    }
    if (version > 0 && version < SCHEMA_VERSION) {
        log_info("migrating %s, which may take a while", path);
    }
    if (version < SCHEMA_VERSION && !migrate(*db, version, error)) {
        return false;
    }
    if (!sql_run(*db, error, "PRAGMA temp_store = MEMORY")) {
        return false;
    }
    return functions_register(*db, error);
}
