#include "daemon/server/store/functions.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "base/decimal.h"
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

/* A number as JSON that reads back the same. SQLite's own has 15 digits, and a client that rounded
 * those again would now and then print another last digit than tft does. */
static void call_exact(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    double x = sqlite3_value_double(values[0]);
    if (sqlite3_value_type(values[0]) == SQLITE_NULL || !isfinite(x)) {
        return;
    }
    char text[DECIMAL_ROOM];
    int length = decimal_format(text, x, DBL_DIG);
    if (strtod(text, NULL) != x) {
        length = decimal_format(text, x, DBL_DECIMAL_DIG);
    }
    if (!strpbrk(text, ".e")) {
        length = (int)g_strlcat(text, ".0", sizeof text);
    }
    sqlite3_result_text(context, text, length, SQLITE_TRANSIENT);
}

static const struct Function {
    const char *name;
    int arguments;
    void (*call)(sqlite3_context *context, int count, sqlite3_value **values);
} functions[] = {
    {"outcome_of", 3, call_outcome_of}, {"value_of", 3, call_value_of},
    {"pinball", 3, call_pinball},       {"exact", 1, call_exact},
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
