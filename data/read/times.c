#include "data/read/times.h"

#include <math.h>

#include "base/macros.h"
#include "base/text.h"

#define JULIAN_1970 2440587.5
#define LATEST_TIME ((Time)7258118400) /* 2200: past it, an epoch's unit has been mistaken */

static Date date_in_digits(double number) {
    int digits =
        number >= 18000101 && number <= 21991231 && number == floor(number) ? (int)number : 0;
    return (Date){digits / 10000, digits / 100 % 100, digits % 100};
}

static bool is_julian(sqlite3_value *value) {
    double number = sqlite3_value_double(value);
    return number > 2378496 && number < 2524594;
}

bool time_from_sql(Time *time, sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_TEXT) {
        const char *text = (const char *)sqlite3_value_text(value);
        int64_t digits = 0;
        if (text && time_parse(time, NULL, text)) {
            return true;
        }
        if (!text || !text_to_integer(&digits, text)) {
            return false;
        }
    } else if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
        return false;
    }
    Date date = date_in_digits(sqlite3_value_double(value));
    int64_t epoch = sqlite3_value_int64(value);
    if (date_is_valid(date)) {
        *time = date_to_time(date);
    } else if (is_julian(value)) {
        *time = llround((sqlite3_value_double(value) - JULIAN_1970) * DAY);
    } else {
        *time = time_from_epoch(epoch, time_epoch_unit(epoch));
    }
    return *time > -LATEST_TIME && *time < LATEST_TIME;
}

void time_to_sql(sqlite3_stmt *statement, int parameter, Time time, sqlite3_value *example) {
    bool is_text = sqlite3_value_type(example) == SQLITE_TEXT;
    const char *text = is_text ? (const char *)sqlite3_value_text(example) : NULL;
    Time ignored = 0;
    time = CLAMP(time, -LATEST_TIME, LATEST_TIME);
    if (text && time_parse(&ignored, NULL, text)) {
        sqlite3_bind_text(statement, parameter, time_format(time, true).text, -1, SQLITE_TRANSIENT);
    } else if (date_is_valid(date_in_digits(sqlite3_value_double(example)))) {
        Date date = date_of(time);
        int number = date.year * 10000 + date.month * 100 + date.day;
        if (is_text) {
            sqlite3_bind_text(statement, parameter, g_strdup_printf("%d", number), -1, g_free);
        } else {
            sqlite3_bind_int(statement, parameter, number);
        }
    } else if (is_julian(example)) {
        sqlite3_bind_double(statement, parameter, (double)time / DAY + JULIAN_1970);
    } else {
        sqlite3_bind_int64(statement, parameter,
                           time * time_epoch_unit(sqlite3_value_int64(example)));
    }
}

bool time_compares(sqlite3_value *example) {
    const char *text = sqlite3_value_type(example) == SQLITE_TEXT
                           ? (const char *)sqlite3_value_text(example)
                           : NULL;
    Time ignored = 0;
    return !text || time_parse(&ignored, NULL, text) ||
           date_is_valid(date_in_digits(sqlite3_value_double(example)));
}
