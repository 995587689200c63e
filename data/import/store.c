/* Between a symbol's first and last stored bars, the table `seen` records which fields this import
 * wrote. Beyond them it wrote all that there is, so new bars need no record, and go in batches. */
#include "data/import/store.h"

#include <math.h>
#include <string.h>

enum { SYMBOL_PARAMETER = 1, TIME_PARAMETER, FIRST_VALUE, MAX_PARAMETERS = 32000 };

typedef struct Series {
    const char *symbol;
    bool with_clock;
    Time stored_first, stored_last; /* before this import */
    Time all_first, all_last;       /* before this sheet */
    const char *source, *earlier_source;

    Time first, last; /* in this sheet */
    Basis *basis;     /* NULL until this sheet has it */
} Series;

typedef struct Key {
    Series *series;
    Time at;
    TimeText time;
} Key;

bool store_open(Store *s, sqlite3 *db, Error *error) {
    s->db = db;
    s->series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    s->bits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    s->touched = g_ptr_array_new();
    return sql_run(db, error,
                   "PRAGMA cache_size = -65536; BEGIN IMMEDIATE;"
                   "CREATE TABLE IF NOT EXISTS bars (symbol TEXT NOT NULL, time TEXT NOT NULL, "
                   "open REAL, high REAL, low REAL, close REAL, adj_close REAL, volume REAL, "
                   "PRIMARY KEY (symbol, time)) WITHOUT ROWID;"
                   "CREATE TABLE temp.seen (symbol, time, fields, earlier, "
                   "PRIMARY KEY (symbol, time)) WITHOUT ROWID") &&
           sql_prepare(&s->note, db, error, "INSERT OR IGNORE INTO seen VALUES (?1, ?2, ?3, 0)") &&
           sql_prepare(&s->recall, db, error,
                       "UPDATE seen SET earlier = fields, fields = fields | ?3 "
                       "WHERE symbol = ?1 AND time = ?2 RETURNING earlier");
}

void store_close(Store *s) {
    sqlite3_finalize(s->note);
    sqlite3_finalize(s->recall);
    g_hash_table_unref(s->series);
    g_hash_table_unref(s->bits);
    g_ptr_array_unref(s->touched);
}

/* Fields beyond the 64th share bits, which can only make a revision pass for a duplicate. */
static bool add_field(Store *s, int i, Error *error) {
    static const char *const basis_names[] = {"open", "close", "adj_close", "volume"};
    const SheetField *field = sheet_field(s->sheet, i);
    for (int b = 0; b < BASIS_LEAD; b++) {
        if (strcmp(field->name, basis_names[b]) == 0) {
            s->basis_fields[b] = i;
        }
    }
    if (!field->is_text && (s->basis_fields[BASIS_LEAD] < 0 || i == s->basis_fields[BASIS_CLOSE])) {
        s->basis_fields[BASIS_LEAD] = i;
    }
    if (!g_hash_table_contains(s->bits, field->name)) {
        g_hash_table_insert(s->bits, g_strdup(field->name),
                            GUINT_TO_POINTER(g_hash_table_size(s->bits)));
    }
    s->field_bits[i] = (uint64_t)1
                       << GPOINTER_TO_UINT(g_hash_table_lookup(s->bits, field->name)) % 64;
    return sqlite3_table_column_metadata(s->db, "main", "bars", field->name, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK ||
           sql_run(s->db, error, "ALTER TABLE bars ADD COLUMN \"%w\" %s", field->name,
                   field->is_text ? "TEXT" : "REAL");
}

bool store_begin(Store *s, Sheet *sheet, Error *error) {
    GString *names = g_string_new("");
    GString *values = g_string_new("");
    GString *merged = g_string_new("");
    bool ok = true;
    s->sheet = sheet;
    s->added = s->revised = s->unchanged = s->waiting = 0;
    memset(s->basis_fields, -1, sizeof s->basis_fields);
    for (int i = 0; ok && i < (int)sheet->fields->len; i++) {
        const char *name = sheet_field(sheet, i)->name; /* folded, so it holds no quote */
        g_string_append_printf(names, ", \"%s\"", name);
        g_string_append(values, ", ?");
        g_string_append_printf(merged, ", coalesce(?%d, \"%s\")", FIRST_VALUE + i, name);
        ok = add_field(s, i, error);
    }
    GString *rows = g_string_new("");
    s->batch_size = MIN(MAX_BATCH, MAX_PARAMETERS / (FIRST_VALUE + (int)sheet->fields->len));
    for (int i = 0; i < s->batch_size; i++) {
        g_string_append_printf(rows, ", (?, ?%s)", values->str);
    }
    static const char where[] = "WHERE symbol = ?1 AND time = ?2";
    ok = ok &&
         sql_prepare(&s->insert, s->db, error,
                     "INSERT INTO bars (symbol, time%s) VALUES (?1, ?2%s) "
                     "ON CONFLICT (symbol, time) DO NOTHING",
                     names->str, values->str) &&
         sql_prepare(&s->batch, s->db, error,
                     "INSERT OR FAIL INTO bars (symbol, time%s) SELECT * FROM (VALUES %s) "
                     "WHERE column1 NOTNULL",
                     names->str, rows->str + 1) &&
         sql_prepare(&s->update, s->db, error, "UPDATE bars SET (%s) = (%s) %s", names->str + 1,
                     merged->str + 1, where) &&
         sql_prepare(&s->peek, s->db, error, "SELECT %s FROM bars %s", names->str + 1, where);
    g_string_free(names, true);
    g_string_free(values, true);
    g_string_free(merged, true);
    g_string_free(rows, true);
    if (!ok && error->kind == ERROR_INPUT) {
        error_prefix(error, "the table bars is not one that tft made; import into another file");
    }
    return ok;
}

void store_end(Store *s) {
    g_clear_pointer(&s->insert, sqlite3_finalize);
    g_clear_pointer(&s->batch, sqlite3_finalize);
    g_clear_pointer(&s->update, sqlite3_finalize);
    g_clear_pointer(&s->peek, sqlite3_finalize);
    for (guint i = 0; i < s->touched->len; i++) {
        Series *series = s->touched->pdata[i];
        g_clear_pointer(&series->basis, g_free);
    }
    g_ptr_array_set_size(s->touched, 0);
}

/* A symbol's times are all dates or all clock times, or one bar could be there under both. */
static bool start_series(Store *s, Series *series, Error *error) {
    const Sheet *sheet = s->sheet;
    sqlite3_stmt *query = NULL;
    bool ok = sql_prepare(&query, s->db, error,
                          "SELECT (SELECT min(time) FROM bars WHERE symbol = %Q), max(time) "
                          "FROM bars WHERE symbol = %Q",
                          series->symbol, series->symbol);
    series->with_clock = !sheet->dates_only;
    series->first = series->all_first = TIME_MAX;
    series->last = series->all_last = TIME_MIN;
    if (sql_next(query, &ok, error) && *sql_text(query, 0)) {
        time_parse(&series->all_first, &series->with_clock, sql_text(query, 0));
        time_parse(&series->all_last, NULL, sql_text(query, 1));
    }
    sqlite3_finalize(query);
    if (!series->source) {
        series->stored_first = series->all_first;
        series->stored_last = series->all_last;
    }
    series->earlier_source = series->source;
    series->source = g_intern_string(sheet->name);
    series->basis = g_new0(Basis, 1);
    g_ptr_array_add(s->touched, series);
    bool lone_midnight = sheet->has_clocks && sheet->stamps < 2 * (int64_t)sheet->symbol_count;
    return ok && (series->with_clock != sheet->dates_only ||
                  (series->with_clock && (lone_midnight || sheet->rounded)) ||
                  error_input(error,
                              "the database has %s bars of %s and these are %s; use another "
                              "database, or another name with --symbol",
                              sheet->dates_only ? "intraday" : "daily", series->symbol,
                              sheet->dates_only ? "daily" : "intraday"));
}

static Series *series_of(Store *s, const char *symbol, Error *error) {
    Series *series = g_hash_table_lookup(s->series, symbol);
    if (!series && (strlen(symbol) > MAX_SYMBOL_BYTES || !g_utf8_validate(symbol, -1, NULL))) {
        error_input(error,
                    "a symbol is too long, or not UTF-8; rename it, or give one with --symbol");
        return NULL;
    }
    if (!series) {
        series = g_new0(Series, 1);
        series->symbol = g_strdup(symbol);
        g_hash_table_insert(s->series, (char *)series->symbol, series);
    }
    return series->basis || start_series(s, series, error) ? series : NULL;
}

static sqlite3_stmt *keyed(sqlite3_stmt *statement, const Key *key) {
    sqlite3_reset(statement);
    sqlite3_bind_text(statement, SYMBOL_PARAMETER, key->series->symbol, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, TIME_PARAMETER, key->time.text, -1, SQLITE_STATIC);
    return statement;
}

static void bind_values(sqlite3_stmt *statement, int first, const Cell *values, int count) {
    for (int i = 0; i < count; i++) {
        if (values[i].kind == CELL_TEXT) {
            sqlite3_bind_text(statement, first + i, values[i].text, -1, SQLITE_TRANSIENT);
        } else {
            sqlite3_bind_double(statement, first + i, values[i].number); /* NaN is NULL */
        }
    }
}

/* Whether the statement changed a row. */
static bool changes(Store *s, sqlite3_stmt *statement, const Cell *values, bool *ok, Error *error) {
    bind_values(statement, FIRST_VALUE, values, values ? (int)s->sheet->fields->len : 0);
    sql_next(statement, ok, error);
    return *ok && sqlite3_changes(s->db) > 0;
}

/* The rows of a batch that have no symbol are left out. */
static bool flush(Store *s, Error *error) {
    bool ok = true;
    if (s->waiting > 0) {
        for (int row = s->waiting; row < s->batch_size; row++) {
            sqlite3_bind_null(s->batch, row * (2 + (int)s->sheet->fields->len) + SYMBOL_PARAMETER);
        }
        sql_next(s->batch, &ok, error);
        sqlite3_reset(s->batch);
        s->waiting = 0;
    }
    return ok;
}

static bool add_to_batch(Store *s, const Key *key, const Cell *values, Error *error) {
    int count = (int)s->sheet->fields->len;
    int before = s->waiting++ * (2 + count);
    sqlite3_bind_text(s->batch, before + SYMBOL_PARAMETER, key->series->symbol, -1, SQLITE_STATIC);
    s->times[s->waiting - 1] = key->time;
    sqlite3_bind_text(s->batch, before + TIME_PARAMETER, s->times[s->waiting - 1].text, -1,
                      SQLITE_STATIC);
    bind_values(s->batch, before + FIRST_VALUE, values, count);
    s->added++;
    return s->waiting < s->batch_size || flush(s, error);
}

/* Records the bar's fields as written, and returns those that were before. */
static uint64_t note_written(Store *s, const Key *key, const Cell *values, bool *ok, Error *error) {
    uint64_t fields = 0;
    for (guint i = 0; i < s->sheet->fields->len; i++) {
        fields |= values[i].kind ? s->field_bits[i] : 0;
    }
    sqlite3_bind_int64(keyed(s->note, key), 3, (int64_t)fields);
    if (changes(s, s->note, NULL, ok, error)) {
        return 0;
    }
    sqlite3_bind_int64(keyed(s->recall, key), 3, (int64_t)fields);
    fields = sql_next(s->recall, ok, error) ? (uint64_t)sqlite3_column_int64(s->recall, 0) : 0;
    sqlite3_reset(s->recall);
    return fields;
}

/* The bar is at `peek`, and this import wrote the fields in `written`. */
static bool revise(Store *s, const Key *key, const SheetBar *bar, uint64_t written, Error *error) {
    bool differs = false;
    bool repeats = false;
    bool conflicts = false;
    for (int i = 0; i < (int)s->sheet->fields->len; i++) {
        const Cell *value = &bar->values[i];
        bool is_there = sqlite3_column_type(s->peek, i) != SQLITE_NULL;
        bool is_same = value->kind == CELL_TEXT
                           ? strcmp(value->text, sql_text(s->peek, i)) == 0
                           : value->number == sqlite3_column_double(s->peek, i);
        bool is_repeat = value->kind && is_there && (written & s->field_bits[i]);
        differs |= value->kind && !(is_there && is_same);
        repeats |= is_repeat;
        conflicts |= is_repeat && !is_same;
    }
    Duplicates rule = s->sheet->options->duplicates;
    Series *series = key->series;
    if (conflicts && rule == DUPLICATES_REFUSE) {
        s->clash = (SheetBar){.symbol = series->symbol, .time = bar->time, .line = bar->line};
        s->rival = series->earlier_source;
        return error_input(error, "%s at %s", series->symbol, key->time.text);
    }
    bool is_from_this_sheet = key->at >= series->first && key->at <= series->last;
    if (!repeats || (rule == DUPLICATES_LAST && !is_from_this_sheet)) {
        Overlap overlap = {.time = key->at, .is_new = repeats};
        for (int i = 0; i < BASIS_FIELDS; i++) {
            int field = s->basis_fields[i];
            overlap.was[i] = field < 0 ? NAN : sqlite3_column_double(s->peek, field);
            overlap.is[i] = field < 0 ? NAN : bar->values[field].number;
        }
        basis_note(series->basis, &overlap);
    }
    sqlite3_reset(s->peek);
    if (repeats) {
        sighting_note(&s->sheet->skipped[SKIP_REPEATED], bar->line, key->time.text);
    }
    s->revised += !repeats && differs;
    s->unchanged += !repeats && !differs;
    bool ok = true;
    if (differs && !(conflicts && rule == DUPLICATES_FIRST)) {
        changes(s, keyed(s->update, key), bar->values, &ok, error);
    }
    return ok;
}

/* A bar that may be there already. */
static bool merge(Store *s, const Key *key, const SheetBar *bar, Error *error) {
    bool ok = true;
    bool may_be_stored =
        key->at >= key->series->stored_first && key->at <= key->series->stored_last;
    uint64_t written = may_be_stored ? note_written(s, key, bar->values, &ok, error) : UINT64_MAX;
    bool is_there = may_be_stored && sql_next(keyed(s->peek, key), &ok, error);
    if (!is_there && changes(s, keyed(s->insert, key), bar->values, &ok, error)) {
        s->added++;
    } else if (is_there || sql_next(keyed(s->peek, key), &ok, error)) {
        ok = revise(s, key, bar, written, error);
    }
    return ok;
}

bool store_bar(Store *s, const SheetBar *bar, Error *error) {
    Series *series = series_of(s, bar->symbol, error);
    if (!series) {
        return false;
    }
    Time time = series->with_clock && s->sheet->rounded ? bar->time.instant : bar->time.key;
    Key key = {.series = series, .at = time, .time = time_format(time, !series->with_clock)};
    if (bar->time.is_open && !series->with_clock) {
        sighting_note(&s->sheet->skipped[SKIP_OPEN_BAR], bar->line, key.time.text);
        return true;
    }
    bool is_fresh = (time > series->last || time < series->first) &&
                    (time > series->all_last || time < series->all_first);
    bool ok = is_fresh ? add_to_batch(s, &key, bar->values, error)
                       : flush(s, error) && merge(s, &key, bar, error);
    series->first = MIN(series->first, time);
    series->last = MAX(series->last, time);
    return ok;
}

/* For `tft init`: the zone that intraday bars were stamped in, or else one of their offsets. */
static bool remember_zone(const Store *s, const char *symbol, Error *error) {
    const Sheet *sheet = s->sheet;
    char offset[16];
    snprintf(offset, sizeof offset, "%c%02d:%02d", sheet->offset < 0 ? '-' : '+',
             (int)(llabs(sheet->offset) / HOUR) % 100, (int)(llabs(sheet->offset) % HOUR / MINUTE));
    return sheet->dates_only || !(sheet->zone_name || sheet->offset) ||
           sql_run(s->db, error,
                   "CREATE TABLE IF NOT EXISTS tft_zones (symbol TEXT PRIMARY KEY, zone TEXT NOT "
                   "NULL); INSERT OR %s INTO tft_zones VALUES (%Q, %Q)",
                   sheet->zone_name ? "REPLACE" : "IGNORE", symbol,
                   sheet->zone_name ? sheet->zone_name : offset);
}

static bool settle_series(json_t *warnings, const Store *s, const Series *series, Error *error) {
    TimeText first = time_format(series->first, !series->with_clock);
    TimeText last = time_format(series->last, !series->with_clock);
    Update update = {
        .db = s->db,
        .symbol = series->symbol,
        .first = first.text,
        .last = last.text,
        .has_older = series->all_first<series->first, .has_newer = series->all_last> series->last,
        .knows_mark = s->sheet->options->mark != DETECT};
    return remember_zone(s, series->symbol, error) &&
           basis_settle(warnings, series->basis, &update, error);
}

/* Symbols that differ in case or punctuation alone may be two securities, so they stay apart. */
static void warn_of_twin(json_t *warnings, GHashTable *spellings, const char *symbol) {
    Heading folded = heading_fold(symbol);
    const char *twin = g_hash_table_lookup(spellings, folded.text);
    if (twin && strlen(symbol) < sizeof folded / 2) {
        json_array_append_new(warnings,
                              json_sprintf("\"%s\" and \"%s\" are kept as two symbols; if "
                                           "they are one, spell them alike",
                                           twin, symbol));
    }
    g_hash_table_insert(spellings, g_strdup(folded.text), (char *)symbol);
}

bool store_settle(json_t *report, Store *s, Error *error) {
    GHashTable *spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_t *symbols = json_array();
    json_t *warnings = json_array();
    Time first = TIME_MAX;
    Time last = TIME_MIN;
    bool ok = s->touched->len > 0 ? flush(s, error)
                                  : error_input(error, "it has no row with a time and a value");
    for (guint i = 0; ok && i < s->touched->len; i++) {
        const Series *series = s->touched->pdata[i];
        first = MIN(first, series->first);
        last = MAX(last, series->last);
        json_array_append_new(symbols, json_text(series->symbol));
        warn_of_twin(warnings, spellings, series->symbol);
        ok = settle_series(warnings, s, series, error);
    }
    g_hash_table_unref(spellings);
    json_object_update_new(report, json_pack("{so ss ss sI sI sI so}", "symbols", symbols, "first",
                                             time_format(first, s->sheet->dates_only).text, "last",
                                             time_format(last, s->sheet->dates_only).text, "added",
                                             s->added, "revised", s->revised, "unchanged",
                                             s->unchanged, "warnings", warnings));
    return ok;
}
