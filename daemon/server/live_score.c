#include "daemon/server/live_score.h"

#include "data/target/kinds.h"
#include "forecast/score/loss.h"

static void call_outcome_of(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const TargetKind *kind = target_kind_named((const char *)sqlite3_value_text(values[0]));
    if (kind && sqlite3_value_type(values[1]) != SQLITE_NULL) {
        sqlite3_result_double(context, kind->encode(sqlite3_value_double(values[1]),
                                                    sqlite3_value_double(values[2])));
    }
}

static void call_value_of(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const TargetKind *kind = target_kind_named((const char *)sqlite3_value_text(values[0]));
    if (kind) {
        sqlite3_result_double(context, kind->decode(sqlite3_value_double(values[1]),
                                                    sqlite3_value_double(values[2])));
    }
}

static void call_pinball(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    if (sqlite3_value_type(values[0]) != SQLITE_NULL) {
        sqlite3_result_double(context, pinball(sqlite3_value_double(values[0]),
                                               sqlite3_value_double(values[1]),
                                               sqlite3_value_double(values[2])));
    }
}

static bool add(sqlite3 *db, const char *name,
                void (*function)(sqlite3_context *, int, sqlite3_value **), Error *error) {
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    return sqlite3_create_function(db, name, 3, flags, NULL, function, NULL, NULL) == SQLITE_OK ||
           sql_fail(db, error);
}

bool live_score_register(sqlite3 *db, Error *error) {
    return add(db, "outcome_of", call_outcome_of, error) &&
           add(db, "value_of", call_value_of, error) && add(db, "pinball", call_pinball, error);
}
