#include "data/import/store.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/macros.h"
#include "base/memory.h"

enum { SYMBOL_PARAMETER = 1, TIME_PARAMETER, FIRST_VALUE };

static bool make_table(Store *s, Error *error) {
    const Names *fields = &s->sheet->fields;
    sqlite3_stmt *has = NULL;
    bool ok =
        sql_run(s->db, error,
                "CREATE TABLE IF NOT EXISTS bars (symbol TEXT NOT NULL, time TEXT NOT NULL, "
                "open REAL, high REAL, low REAL, close REAL, adj_close REAL, volume REAL, "
                "PRIMARY KEY (symbol, time)) WITHOUT ROWID;"
                "DROP TABLE IF EXISTS temp.seen;"
                "CREATE TABLE temp.seen (symbol, time, hash, line, PRIMARY KEY (symbol, time)) "
                "WITHOUT ROWID") &&
        sql_prepare(&has, s->db, error,
                    "SELECT 1 FROM pragma_table_info('bars') WHERE name = ? COLLATE NOCASE");
    for (int i = 0; ok && i < fields->count; i++) {
        sqlite3_bind_text(has, 1, fields->items[i], -1, SQLITE_STATIC);
        bool exists = sql_next(has, &ok, error);
        sqlite3_reset(has);
        ok = ok &&
             (exists || sql_run(s->db, error, "ALTER TABLE bars ADD COLUMN \"%w\" %s",
                                fields->items[i], s->sheet->field_is_text[i] ? "TEXT" : "REAL"));
    }
    sqlite3_finalize(has);
    return ok;
}

static bool prepare_writes(Store *s, Error *error) {
    enum { NAMES, PARAMETERS, CHANGES, DIFFERENCES, PART_COUNT };
    Text parts[PART_COUNT] = {0};
    for (int i = 0; i < s->sheet->fields.count; i++) {
        const char *name = s->sheet->fields.items[i]; /* folded, so it holds no quote */
        int n = FIRST_VALUE + i;
        text_printf(&parts[NAMES], ", \"%s\"", name);
        text_printf(&parts[PARAMETERS], ", ?%d", n);
        text_printf(&parts[CHANGES], "%s\"%s\" = coalesce(?%d, \"%s\")", i ? ", " : "", name, n,
                    name);
        text_printf(&parts[DIFFERENCES], "%s(?%d NOTNULL AND ?%d IS NOT \"%s\")", i ? ", " : "", n,
                    n, name);
    }
    bool ok = true;
    for (int i = 0; i < PART_COUNT; i++) {
        ok = ok && text_check(&parts[i], error);
    }
    ok = ok &&
         (sql_prepare(&s->insert, s->db, error,
                      "INSERT INTO bars (symbol, time%s) VALUES (?1, ?2%s) "
                      "ON CONFLICT (symbol, time) DO NOTHING",
                      parts[NAMES].data, parts[PARAMETERS].data) ||
          error_prefix(error,
                       "the table bars is not one that tft made; import into another file")) &&
         sql_prepare(&s->update, s->db, error,
                     "UPDATE bars SET %s WHERE symbol = ?1 AND time = ?2 AND 1 IN (%s)",
                     parts[CHANGES].data, parts[DIFFERENCES].data);
    for (int i = 0; i < PART_COUNT; i++) {
        text_free(&parts[i]);
    }
    return ok;
}

bool store_open(Store *s, sqlite3 *db, Sheet *sheet, Error *error) {
    *s = (Store){.db = db, .sheet = sheet, .first = TIME_MAX, .last = TIME_MIN};
    for (int i = 0; i < BASIS_FIELDS; i++) {
        s->basis_fields[i] = names_find(&sheet->fields, basis_fields[i]);
    }
    if (!make_table(s, error) || !prepare_writes(s, error)) {
        return false;
    }
    /* A table of the user's own may lack these columns, and is then not restated. */
    sql_prepare(&s->peek, db, error,
                "SELECT open, close, adj_close, volume, high, low FROM bars WHERE symbol = ?1 AND "
                "time = ?2");
    return (s->peek || error->kind == ERROR_INPUT) &&
           sql_prepare(&s->note, db, error, "INSERT OR IGNORE INTO seen VALUES (?1, ?2, ?3, ?4)") &&
           sql_prepare(&s->recall, db, error,
                       "SELECT hash, line FROM seen WHERE symbol = ?1 AND time = ?2");
}

void store_close(Store *s) {
    sqlite3_stmt *statements[] = {s->insert, s->update, s->peek, s->note, s->recall};
    for (int i = 0; i < COUNT_OF(statements); i++) {
        sqlite3_finalize(statements[i]);
    }
    names_free(&s->symbols);
    free(s->states);
}

/* A symbol's times are all dates or all clock times, or one bar could be there under both. */
static bool choose_form(StoredSymbol *state, Store *s, const char *symbol, Error *error) {
    const Sheet *sheet = s->sheet;
    sqlite3_stmt *query = NULL;
    bool ok = sql_prepare(&query, s->db, error,
                          "SELECT length(time) > 10 FROM bars WHERE symbol = %Q LIMIT 1", symbol);
    *state = (StoredSymbol){.with_clock = !sheet->dates_only, .first = TIME_MAX, .last = TIME_MIN};
    if (sql_next(query, &ok, error) && sqlite3_column_int(query, 0) != state->with_clock) {
        bool lone_midnight =
            sheet->dates_only && sheet->has_clocks && sheet->rows < 2 * sheet->symbol_count;
        state->with_clock = true;
        ok = lone_midnight || sheet->rounded ||
             error_input(error,
                         "the database has %s bars of %s and these are %s; use another "
                         "database, or another name with --symbol",
                         sheet->dates_only ? "intraday" : "daily", symbol,
                         sheet->dates_only ? "daily" : "intraday");
    }
    sqlite3_finalize(query);
    return ok;
}

static StoredSymbol *state_of(Store *s, const char *symbol, Error *error) {
    int count = s->symbols.count;
    if (!MEMORY_RESERVE(s->states, s->state_capacity, count + 1, error)) {
        return NULL;
    }
    int index = names_add(&s->symbols, symbol, error);
    bool ok = index >= 0 && (index < count || choose_form(&s->states[index], s, symbol, error));
    return ok ? &s->states[index] : NULL;
}

typedef struct Key {
    const char *symbol;
    Time at;
    TimeText time;
} Key;

static sqlite3_stmt *keyed(sqlite3_stmt *statement, const Key *key) {
    sqlite3_reset(statement);
    sqlite3_bind_text(statement, SYMBOL_PARAMETER, key->symbol, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, TIME_PARAMETER, key->time.text, -1, SQLITE_STATIC);
    return statement;
}

/* Whether the statement changed a row. */
static bool changes(Store *s, sqlite3_stmt *statement, const Value *values, bool *ok,
                    Error *error) {
    for (int i = 0; values && i < s->sheet->fields.count; i++) {
        if (values[i].text) {
            sqlite3_bind_text(statement, FIRST_VALUE + i, values[i].text, -1, SQLITE_STATIC);
        } else {
            sqlite3_bind_double(statement, FIRST_VALUE + i, values[i].number); /* NaN is NULL */
        }
    }
    sql_next(statement, ok, error);
    return *ok && sqlite3_changes(s->db) > 0;
}

static int64_t hash_values(const Value *values, int count) {
    uint64_t hash = 0;
    for (const Value *v = values; v < values + count; v++) {
        double number = isnan(v->number) ? NAN : v->number;
        hash = v->text ? XXH3_64bits_withSeed(v->text, strlen(v->text), hash)
                       : XXH3_64bits_withSeed(&number, sizeof number, hash);
    }
    return (int64_t)hash;
}

/* Sets `*write` to whether this row goes in, given the sheet's earlier rows. */
static bool check_repeat(bool *write, Store *s, const Key *key, const Value *values, int64_t line,
                         Error *error) {
    int64_t hash = hash_values(values, s->sheet->fields.count);
    Duplicates rule = s->sheet->options->duplicates;
    bool ok = true;
    sqlite3_bind_int64(keyed(s->note, key), 3, hash);
    sqlite3_bind_int64(s->note, 4, line);
    if (changes(s, s->note, NULL, &ok, error) || !sql_next(keyed(s->recall, key), &ok, error)) {
        return ok;
    }
    bool same = sqlite3_column_int64(s->recall, 0) == hash;
    int64_t earlier = sqlite3_column_int64(s->recall, 1);
    sqlite3_reset(s->recall);
    sheet_skip(s->sheet, SKIP_REPEATED, line, key->time.text);
    *write = false;
    if (rule == DUPLICATES_LAST) {
        changes(s, keyed(s->update, key), values, &ok, error);
    }
    return ok && (same || rule != DUPLICATES_REFUSE ||
                  error_input(error,
                              "line %" PRId64 " is a duplicate of line %" PRId64 " (%s at %s) "
                              "with other values; choose with --duplicates first or last",
                              line, earlier, key->symbol, key->time.text));
}

static bool revise(Store *s, StoredSymbol *state, const Key *key, const Value *values,
                   Error *error) {
    bool ok = true;
    if (s->peek && sql_next(keyed(s->peek, key), &ok, error)) {
        Overlap overlap = {.time = key->at};
        for (int i = 0; i < BASIS_FIELDS; i++) {
            overlap.was[i] = sqlite3_column_double(s->peek, i);
            overlap.is[i] = s->basis_fields[i] < 0 ? NAN : values[s->basis_fields[i]].number;
        }
        basis_note(&state->basis, &overlap);
        sqlite3_reset(s->peek);
    }
    ++*(changes(s, keyed(s->update, key), values, &ok, error) ? &s->revised : &s->unchanged);
    return ok;
}

bool store_bar(Store *s, const char *symbol, BarTime when, const Value *values, int64_t line,
               Error *error) {
    StoredSymbol *state = state_of(s, symbol, error);
    if (!state) {
        return false;
    }
    Time time = state->with_clock && s->sheet->rounded ? when.instant : when.key;
    Key key = {.symbol = symbol, .at = time, .time = time_format(time, !state->with_clock)};
    if (when.is_open && !state->with_clock) {
        sheet_skip(s->sheet, SKIP_OPEN_BAR, line, key.time.text);
        return true;
    }
    bool write = true;
    bool ok = !s->sheet->unordered || check_repeat(&write, s, &key, values, line, error);
    state->first = MIN(state->first, time);
    state->last = MAX(state->last, time);
    s->first = MIN(s->first, time);
    s->last = MAX(s->last, time);
    if (!ok || !write) {
        return ok;
    }
    if (changes(s, keyed(s->insert, &key), values, &ok, error)) {
        s->added++;
        return true;
    }
    return ok && revise(s, state, &key, values, error);
}

/* For `tft init`: the zone that intraday bars were stamped in, or else one of their offsets. */
static bool remember_zone(const Store *s, const char *symbol, Error *error) {
    const Sheet *sheet = s->sheet;
    const char *zone = *sheet->zone_name ? sheet->zone_name : sheet->options->timezone;
    char offset[16];
    snprintf(offset, sizeof offset, "%c%02d:%02d", sheet->offset < 0 ? '-' : '+',
             (int)(llabs(sheet->offset) / HOUR) % 100, (int)(llabs(sheet->offset) % HOUR / MINUTE));
    if (sheet->dates_only || !(zone || sheet->has_offset)) {
        return true;
    }
    return sql_run(
        s->db, error,
        "CREATE TABLE IF NOT EXISTS tft_zones (symbol TEXT PRIMARY KEY, zone TEXT NOT NULL);"
        "INSERT OR %s INTO tft_zones VALUES (%Q, %Q)",
        zone ? "REPLACE" : "IGNORE", symbol, zone ? zone : offset);
}

static bool finish_symbol(json_t **warnings, const Store *s, int index, Error *error) {
    const StoredSymbol *state = &s->states[index];
    const char *symbol = s->symbols.items[index];
    return remember_zone(s, symbol, error) &&
           basis_settle(warnings, &state->basis, s->db, symbol,
                        time_format(state->first, !state->with_clock).text,
                        time_format(state->last, !state->with_clock).text, error);
}

/* Symbols that differ in case or punctuation alone may be two securities, so they stay apart. */
static bool warn_of_twins(json_t **warnings, const Store *s, Error *error) {
    Names folded = {0};
    const char **spellings = NULL;
    bool ok = MEMORY_NEW(spellings, s->symbols.count, error);
    for (int i = 0; ok && i < s->symbols.count; i++) {
        const char *symbol = s->symbols.items[i];
        int index = names_add(&folded, heading_fold(symbol).text, error);
        ok = index >= 0;
        if (ok && spellings[index] && strlen(symbol) < sizeof(Heading) / 2) {
            json_push(warnings, json_sprintf("\"%s\" and \"%s\" are kept as two symbols; if they "
                                             "are one, spell them alike",
                                             spellings[index], symbol));
        } else if (ok) {
            spellings[index] = symbol;
        }
    }
    free(spellings);
    names_free(&folded);
    return ok;
}

bool store_describe(json_t **report, Store *s, Error *error) {
    json_t *symbols = json_array();
    json_t *warnings = json_array();
    bool ok = s->symbols.count > 0 || error_input(error, "it has no row with a time and a value");
    for (int i = 0; ok && i < s->symbols.count; i++) {
        json_push(&symbols, json_text(s->symbols.items[i]));
        ok = finish_symbol(&warnings, s, i, error);
    }
    ok = ok && warn_of_twins(&warnings, s, error);
    json_put(report, "symbols", symbols);
    json_put(report, "first", json_string(time_format(s->first, s->sheet->dates_only).text));
    json_put(report, "last", json_string(time_format(s->last, s->sheet->dates_only).text));
    json_put(report, "added", json_integer(s->added));
    json_put(report, "revised", json_integer(s->revised));
    json_put(report, "unchanged", json_integer(s->unchanged));
    json_put(report, "warnings", warnings);
    return ok && (*report || error_memory(error));
}
