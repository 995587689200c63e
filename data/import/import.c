#include "data/import/import.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "data/import/store.h"
#include "data/import/unpack.h"

typedef struct Importer {
    const ImportOptions *options;
    Zone zone;
    sqlite3 *db;
    json_t *reports;
} Importer;

/* The columns of one symbol are chained from the first of them; a long table has one chain. */
typedef struct Loader {
    Sheet *sheet;
    Store store;
    int *next;
    bool *is_first;
    bool is_price[MAX_FIELDS];
    Value *values;
    Text *texts; /* one for each field, and the last for the symbol */
} Loader;

static bool chain_columns(Loader *l, Error *error) {
    const Sheet *sheet = l->sheet;
    Names symbols = {0};
    int *last = NULL;
    bool ok = MEMORY_NEW(l->next, sheet->width, error) &&
              MEMORY_NEW(l->is_first, sheet->width, error) &&
              MEMORY_NEW(last, sheet->width, error) &&
              MEMORY_NEW(l->values, sheet->fields.count, error) &&
              MEMORY_NEW(l->texts, sheet->fields.count + 1, error);
    for (int i = 0; ok && i < sheet->width; i++) {
        const SheetColumn *c = &sheet->columns[i];
        int before = symbols.count;
        int chain =
            c->field == NO_COLUMN ? -1 : names_add(&symbols, c->symbol ? c->symbol : "", error);
        ok = c->field == NO_COLUMN || chain >= 0;
        l->next[i] = NO_COLUMN;
        l->is_first[i] = chain == before;
        if (chain >= 0) {
            l->next[last[chain]] = l->is_first[i] ? l->next[last[chain]] : i;
            last[chain] = i;
        }
    }
    for (int i = 0; i < sheet->fields.count; i++) {
        Meaning meaning = heading_sense(sheet->fields.items[i]).meaning;
        l->is_price[i] = meaning >= MEANS_OPEN && meaning <= MEANS_ADJ_CLOSE;
    }
    names_free(&symbols);
    free(last);
    return ok;
}

static const char *as_utf8(Text *room, const char *cell) {
    if (strcmp(text_string(room), cell) != 0) { /* as a symbol mostly is the last row's */
        text_clear(room);
        cell_to_utf8(room, cell);
    }
    return text_string(room);
}

/* Returns how many values the chain has in this row, or -1 if one of them cannot be read. */
static int read_values(Loader *l, const Records *row, int first) {
    const Sheet *sheet = l->sheet;
    int count = 0;
    for (int i = 0; i < sheet->fields.count; i++) {
        l->values[i] = (Value){NAN, NULL};
    }
    for (int i = first; i != NO_COLUMN; i = l->next[i]) {
        int field = sheet->columns[i].field;
        const char *cell = records_cell(row, i);
        if (sheet->field_is_text[field]) {
            l->values[field].text = *cell ? as_utf8(&l->texts[field], cell) : NULL;
        } else if (!text_is_missing(cell)) {
            l->values[field].number = number_value(cell, sheet->mark);
            bool is_price = l->is_price[field] || sheet->fields.count == 1;
            if (isnan(l->values[field].number)) {
                sheet_skip(l->sheet, is_price ? SKIP_BAD_NUMBER : SKIP_BAD_CELL, row->line, cell);
            }
            if (isnan(l->values[field].number) && is_price) {
                return -1;
            }
        }
        count += l->values[field].text || !isnan(l->values[field].number);
    }
    for (int i = first; i != NO_COLUMN; i = l->next[i]) {
        if (sheet->columns[i].copy != NO_COLUMN) {
            l->values[sheet->columns[i].copy] = l->values[sheet->columns[i].field];
        }
    }
    return count;
}

/* Why the row as a whole is of no use, or SKIP_COUNT. */
static Skip judge_row(BarTime *time, const Sheet *sheet, const Records *row) {
    Stamp stamp;
    if (!sheet_stamp(&stamp, sheet, row) || !sheet_time(time, sheet, &stamp)) {
        bool has_number = false;
        for (int i = 0; i < row->count; i++) {
            has_number |= !isnan(number_value(row->cells[i], sheet->mark));
        }
        return has_number ? SKIP_BAD_TIME : SKIP_NOT_DATA;
    }
    for (int i = sheet->width; i < row->count; i++) {
        if (*row->cells[i]) {
            return SKIP_TOO_WIDE;
        }
    }
    size_t length = strlen(records_cell(row, sheet->symbol));
    if (sheet->symbol != NO_COLUMN && (length == 0 || length > MAX_SYMBOL_BYTES)) {
        return SKIP_NO_SYMBOL;
    }
    return row->unended && row->count < sheet->usual_width ? SKIP_CUT_SHORT : SKIP_COUNT;
}

static bool load_row(Loader *l, const Records *row, Error *error) {
    Sheet *sheet = l->sheet;
    BarTime time = {0};
    Skip why = judge_row(&time, sheet, row);
    bool ok = true;
    bool is_empty = true;
    sheet->rows++;
    for (int i = 0; ok && why == SKIP_COUNT && i < sheet->width; i++) {
        int count = l->is_first[i] ? read_values(l, row, i) : 0;
        is_empty &= count == 0;
        if (count <= 0) {
            continue;
        }
        const char *symbol = sheet->only_symbol ? sheet->only_symbol : sheet->columns[i].symbol;
        symbol = symbol ? symbol
                        : as_utf8(&l->texts[sheet->fields.count], records_cell(row, sheet->symbol));
        for (int t = 0; ok && t <= sheet->fields.count; t++) {
            ok = text_check(&l->texts[t], error);
        }
        ok = ok && store_bar(&l->store, symbol, time, l->values, row->line, error);
    }
    if (is_empty) {
        sheet_skip(sheet, why == SKIP_COUNT ? SKIP_NO_VALUES : why, row->line,
                   records_cell(row, sheet->time));
    }
    return ok;
}

static bool load_sheet(json_t **report, Sheet *sheet, sqlite3 *db, Error *error) {
    Loader l = {.sheet = sheet};
    Records row = {0};
    bool ok = store_open(&l.store, db, sheet, error) && chain_columns(&l, error) &&
              records_open(&row, sheet->unpacked, sheet->separator, error);
    while (records_next(&row, &ok, error)) {
        sheet_progress(sheet, &row, 1);
        ok = row.line < sheet->first_line || load_row(&l, &row, error);
    }
    *report = ok ? sheet_describe(sheet) : NULL;
    ok = ok && sheet_check_skips(sheet, error) && store_describe(report, &l.store, error);
    for (int i = 0; l.texts && i <= sheet->fields.count; i++) {
        text_free(&l.texts[i]);
    }
    records_close(&row);
    store_close(&l.store);
    free(l.texts);
    free(l.values);
    free(l.is_first);
    free(l.next);
    return ok;
}

static bool import_table(void *context, Unpacked *unpacked, Error *error) {
    Importer *importer = context;
    Sheet sheet = {.options = importer->options,
                   .zone = &importer->zone,
                   .unpacked = unpacked,
                   .this_year = date_of((Time)clock_now()).year};
    json_t *report = NULL;
    bool ok = sheet_layout(&sheet, error);
    if (sheet.is_other && unpacked->may_be_other) {
        log_warning("%s is passed over, as %s", unpacked->name, error->message);
        sheet_free(&sheet);
        return true;
    }
    ok = ok && sheet_conventions(&sheet, error);
    ok = ok && sheet_columns(&sheet, error);
    ok = ok && load_sheet(&report, &sheet, importer->db, error);
    json_push(&importer->reports, report);
    sheet_free(&sheet);
    return ok && (importer->reports || error_memory(error));
}

static bool open_database(sqlite3 **db, const char *path, Error *error) {
    /* A dry run fills a database that SQLite deletes, so that it meets every fault that a real one
     * would. */
    bool ok = path ? sql_open(db, path, true, error)
                   : sqlite3_open("", db) == SQLITE_OK || error_memory(error);
    return ok && sql_run(*db, error, "PRAGMA cache_size = -65536; BEGIN IMMEDIATE");
}

json_t *import(char *const *paths, int count, const ImportOptions *options, Error *error) {
    Importer importer = {.options = options, .reports = json_array()};
    bool is_new = options->database && !path_exists(options->database);
    bool ok = (!options->timezone || zone_load(&importer.zone, options->timezone, error)) &&
              open_database(&importer.db, options->database, error);
    is_new &= ok; /* only while it is ours alone */
    for (int i = 0; ok && i < count; i++) {
        size_t before = json_array_size(importer.reports);
        ok = unpack_each(paths[i], options->encoding, import_table, &importer, error) &&
             (json_array_size(importer.reports) > before ||
              error_input(error, "%s holds no table with dates or times", paths[i]));
    }
    ok = ok && sql_run(importer.db, error, "COMMIT");
    sqlite3_close(importer.db);
    zone_free(&importer.zone);
    if (!ok) {
        json_decref(importer.reports);
        if (is_new) {
            unlink(options->database);
        }
    }
    return ok ? importer.reports : NULL;
}
