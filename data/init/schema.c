#include "data/init/schema.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "data/read/times.h"

enum { SAMPLE_ROWS = 2000, UNNAMED_TIME_RANK = 1000 };

#define LEAST_EPOCH_TIME 100000000 /* a smaller number is a count, not a time in 1970 */

static void weigh(SchemaColumn *column, sqlite3_stmt *row, int i) {
    int type = sqlite3_column_type(row, i);
    Time time = 0;
    column->times +=
        time_from_sql(&time, sqlite3_column_value(row, i)) && llabs(time) > LEAST_EPOCH_TIME;
    const char *text = sql_text(row, i);
    char *end = NULL;
    double number = strtod(text, &end);
    if (type != SQLITE_NULL && *text) {
        column->counts_up =
            type == SQLITE_INTEGER &&
            (column->numbers == 0 || (column->counts_up && number == column->last + 1));
        column->last = number;
        column->numbers += !*end;
        column->texts += *end != '\0';
    }
}

static void choose_time(Schema *schema) {
    int best = INT32_MAX;
    for (const SchemaColumn *c = schema->columns; c < schema->columns + schema->count; c++) {
        int cost = c->texts > 0 ? UNNAMED_TIME_RANK : INT32_MAX;
        if (c->sense.meaning == MEANS_TIME) {
            cost = c->sense.rank;
        }
        if (2 * c->times > schema->rows && cost < best) {
            best = cost;
            schema->time = c;
        }
    }
}

bool schema_inspect(Schema *schema, sqlite3 *db, const char *table, Error *error) {
    sqlite3_stmt *rows = NULL;
    *schema = (Schema){0};
    snprintf(schema->table, sizeof schema->table, "%s", table);
    bool ok = sql_prepare(&rows, db, error, "SELECT * FROM \"%w\" LIMIT %d", table, SAMPLE_ROWS);
    schema->count = ok ? MIN(sqlite3_column_count(rows), MAX_SCHEMA_COLUMNS) : 0;
    for (int i = 0; i < schema->count; i++) {
        g_strlcpy(schema->columns[i].name, sql_column_name(rows, i),
                  sizeof schema->columns[i].name);
        schema->columns[i].sense = heading_sense(schema->columns[i].name);
    }
    for (; sql_next(rows, &ok, error); schema->rows++) {
        for (int i = 0; i < schema->count; i++) {
            weigh(&schema->columns[i], rows, i);
        }
    }
    sqlite3_finalize(rows);
    choose_time(schema);
    return ok;
}

bool schema_is_numeric(const Schema *schema, const SchemaColumn *column) {
    return column != schema->time && column->numbers > column->texts &&
           column->sense.meaning != MEANS_SYMBOL && column->sense.meaning != MEANS_TIME;
}

bool schema_is_key(const SchemaColumn *column) {
    static const char *const names[] = {"id",          "index", "idx",   "key",   "row",
                                        "rowid",       "seq",   "no",    "nr",    "unnamed_*",
                                        "level_[0-9]", "*_id",  "id_*",  "*_key", "*_no",
                                        "*_code",      "year",  "month", "day",   "hour"};
    bool found = (column->counts_up && column->numbers > 2) ||
                 g_str_has_suffix(column->name, "Id") || g_str_has_suffix(column->name, "ID");
    for (int i = 0; i < COUNT_OF(names); i++) {
        found |= fnmatch(names[i], heading_fold(column->name).text, 0) == 0;
    }
    return found && strcasecmp(column->name, "bid") != 0 && strcasecmp(column->name, "mid") != 0;
}

/* How good a table of bars it would be: below zero if it will not do at all. */
static bool rate(int64_t *rating, Schema *schema, sqlite3 *db, const char *table, Error *error) {
    sqlite3_stmt *count = NULL;
    *rating = -1;
    if (!schema_inspect(schema, db, table, error)) {
        return error->kind == ERROR_INPUT; /* a view that no longer works */
    }
    bool ok = sql_prepare(&count, db, error, "SELECT count(*) FROM \"%w\"", table);
    bool has_numbers = false;
    for (int i = 0; i < schema->count; i++) {
        has_numbers |= schema_is_numeric(schema, &schema->columns[i]);
    }
    if (schema->time && has_numbers && sql_next(count, &ok, error)) {
        int64_t favour =
            2 * (strcasecmp(table, "bars") == 0) + (schema_meaning(schema, MEANS_CLOSE) != NULL);
        *rating = sqlite3_column_int64(count, 0) + (favour << 48);
    }
    sqlite3_finalize(count);
    return ok;
}

bool schema_choose(Schema *schema, sqlite3 *db, Error *error) {
    sqlite3_stmt *tables = NULL;
    char chosen[sizeof schema->table] = "";
    int64_t best = -1;
    bool ok = sql_prepare(
        &tables, db, error,
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY type, name");
    while (sql_next(tables, &ok, error)) {
        int64_t rating = 0;
        ok = rate(&rating, schema, db, sql_text(tables, 0), error);
        if (rating > best) {
            best = rating;
            snprintf(chosen, sizeof chosen, "%s", schema->table);
        }
    }
    sqlite3_finalize(tables);
    return ok &&
           (best >= 0 || error_input(error,
                                     "%s has no table with times and numbers; fill it with "
                                     "`tft import`",
                                     sqlite3_db_filename(db, "main"))) &&
           schema_inspect(schema, db, chosen, error);
}

const SchemaColumn *schema_meaning(const Schema *schema, Meaning meaning) {
    const SchemaColumn *best = NULL;
    for (const SchemaColumn *c = schema->columns; c < schema->columns + schema->count; c++) {
        bool filled = meaning == MEANS_SYMBOL ? c->numbers + c->texts > 0 : c->numbers > c->texts;
        if (c->sense.meaning == meaning && filled && (!best || c->sense.rank < best->sense.rank)) {
            best = c;
        }
    }
    return best;
}

const SchemaColumn *schema_named(const Schema *schema, const char *patterns) {
    for (; *patterns; patterns += strspn(patterns, " ")) {
        char pattern[64];
        patterns +=
            snprintf(pattern, sizeof pattern, "%.*s", (int)strcspn(patterns, " "), patterns);
        for (const SchemaColumn *c = schema->columns; c < schema->columns + schema->count; c++) {
            if (c->numbers + c->texts > 0 && fnmatch(pattern, heading_fold(c->name).text, 0) == 0) {
                return c;
            }
        }
    }
    return NULL;
}
