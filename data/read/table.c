#include "data/read/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define JULIAN_1970 2440587.5
#define LATEST_TIME ((Time)7258118400) /* 2200: past it, an epoch's unit has been mistaken */

static bool refuse_table(SourceTable *table, const Job *job, Error *error) {
    sqlite3_stmt *list = NULL;
    Text names = {0};
    bool ok = sql_prepare(&list, table->db, error,
                          "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND "
                          "name NOT LIKE 'sqlite_%%' ORDER BY name LIMIT 20");
    bool exists = false;
    Error cause = *error;
    while (sql_next(list, &ok, error)) {
        text_list(&names, sql_text(list, 0));
        exists |= strcasecmp(sql_text(list, 0), job->data.table) == 0;
    }
    if (ok && exists) {
        *error = cause;
    } else if (ok) {
        error_input(error, "%s has no table \"%s\"; %s%s", job->data.database, job->data.table,
                    names.length ? "set data.table to one of " : "fill it with `tft import`",
                    text_string(&names));
    }
    sqlite3_finalize(list);
    text_free(&names);
    return false;
}

static bool read_columns(SourceTable *table, const Job *job, Error *error) {
    sqlite3_stmt *all = NULL;
    if (!sql_prepare(&all, table->db, error, "SELECT * FROM %s", text_string(&table->from))) {
        if (error->kind != ERROR_INPUT) {
            return false;
        }
        return job->data.query ? error_prefix(error, "data.query must be one SELECT that works")
                               : refuse_table(table, job, error);
    }
    bool ok = true;
    for (int i = 0; ok && i < sqlite3_column_count(all); i++) {
        const char *name = sqlite3_column_name(all, i);
        ok = name ? names_add(&table->columns, name, error) >= 0 : error_memory(error);
    }
    sqlite3_finalize(all);
    return ok;
}

bool table_open(SourceTable *table, const Job *job, Error *error) {
    *table = (SourceTable){0};
    if (job->data.query) {
        int length = (int)strlen(job->data.query);
        while (length > 0 && strchr("; \t\r\n", job->data.query[length - 1])) {
            length--;
        }
        text_printf(&table->from, "(%.*s\n)", length, job->data.query);
        text_printf(&table->name, "data.query");
    } else {
        text_quoted(&table->from, job->data.table, '"');
        text_printf(&table->name, "the table %s", job->data.table);
    }
    return text_check(&table->from, error) && text_check(&table->name, error) &&
           sql_open(&table->db, job->data.database, false, error) &&
           sql_run(table->db, error, "BEGIN; SELECT count(*) FROM sqlite_master") &&
           read_columns(table, job, error);
}

void table_close(SourceTable *table) {
    sqlite3_close(table->db);
    text_free(&table->from);
    text_free(&table->name);
    names_free(&table->columns);
    *table = (SourceTable){0};
}

const char *table_column(const SourceTable *table, const char *name) {
    for (int i = 0; i < table->columns.count; i++) {
        if (strcasecmp(table->columns.items[i], name) == 0) {
            return table->columns.items[i];
        }
    }
    return NULL;
}

bool table_filled_column(const char **column, const SourceTable *table, const char *name,
                         Error *error) {
    sqlite3_stmt *first = NULL;
    *column = table_column(table, name);
    bool ok =
        !*column || sql_prepare(&first, table->db, error, "SELECT 1 FROM %s WHERE \"%w\" NOTNULL",
                                text_string(&table->from), name);
    if (first && !sql_next(first, &ok, error)) {
        *column = NULL;
    }
    sqlite3_finalize(first);
    return ok;
}

bool table_require(const SourceTable *table, const char *name, const char *key, Error *error) {
    if (table_column(table, name)) {
        return true;
    }
    Text names = {0};
    for (int i = 0; i < MIN(table->columns.count, 30); i++) {
        text_list(&names, table->columns.items[i]);
    }
    error_input(error, "%s has no column \"%s\"; in the job's %s, use one of %s",
                text_string(&table->name), name, key, text_string(&names));
    text_free(&names);
    return false;
}

static Date date_in_digits(double number) {
    int digits =
        number >= 18000101 && number <= 21991231 && number == floor(number) ? (int)number : 0;
    return (Date){digits / 10000, digits / 100 % 100, digits % 100};
}

static bool is_julian(sqlite3_value *value) {
    double number = sqlite3_value_double(value);
    return sqlite3_value_type(value) == SQLITE_FLOAT && number > 2378496 && number < 2524594;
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
    const char *text = (const char *)sqlite3_value_text(example);
    Time ignored = 0;
    time = CLAMP(time, -LATEST_TIME, LATEST_TIME);
    if (text && time_parse(&ignored, NULL, text)) {
        sqlite3_bind_text(statement, parameter, time_format(time, true).text, -1, SQLITE_TRANSIENT);
    } else if (date_is_valid(date_in_digits(sqlite3_value_double(example)))) {
        Date date = date_of(time);
        sqlite3_bind_int(statement, parameter, date.year * 10000 + date.month * 100 + date.day);
    } else if (is_julian(example)) {
        sqlite3_bind_double(statement, parameter, (double)time / DAY + JULIAN_1970);
    } else {
        sqlite3_bind_int64(statement, parameter,
                           time * time_epoch_unit(sqlite3_value_int64(example)));
    }
}
