#include "daemon/server/store/functions.h"

#include "base/macros.h"
#include "data/target/kinds.h"
#include "forecast/risk/exceptions.h"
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

static void call_basel_zone(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    if (sqlite3_value_type(values[0]) != SQLITE_NULL) {
        sqlite3_result_text(context, exceptions_zone(sqlite3_value_int(values[0])), -1,
                            SQLITE_STATIC);
    }
}

static const struct Function {
    const char *name;
    int arguments;
    void (*call)(sqlite3_context *context, int count, sqlite3_value **values);
} functions[] = {
    {"outcome_of", 3, call_outcome_of},
    {"value_of", 3, call_value_of},
    {"pinball", 3, call_pinball},
    {"basel_zone", 1, call_basel_zone},
};

bool functions_register(sqlite3 *db, Error *error) {
    for (const struct Function *f = functions; f < functions + COUNT_OF(functions); f++) {
        if (sqlite3_create_function(db, f->name, f->arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                    NULL, f->call, NULL, NULL) != SQLITE_OK) {
            return sql_fail(db, error);
        }
    }
    return true;
}
