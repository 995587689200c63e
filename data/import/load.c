#include "data/import/load.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct Loader {
    Sheet *sheet;
    Store *store;
    GHashTable *repeated; /* for sheet_time() */
    GArray *heads;        /* each symbol's first column; a long table has one */
    int *next;            /* for each column, its symbol's next */
    Cell *values;
} Loader;

static void chain_columns(Loader *l) {
    GHashTable *ends = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < l->sheet->width; i++) {
        const SheetColumn *c = &l->sheet->columns[i];
        char *symbol = c->symbol ? (char *)c->symbol : "";
        if (c->field < 0) {
            continue;
        }
        int *end = g_hash_table_lookup(ends, symbol);
        if (end) {
            *end = i;
        } else {
            g_array_append_val(l->heads, i);
        }
        l->next[i] = NO_COLUMN;
        g_hash_table_insert(ends, symbol, &l->next[i]);
    }
    g_hash_table_unref(ends);
}

/* Returns how many values the symbol has in this row, or -1 if a price is garbled. A text with no
 * digit is only some vendor's mark for no value. */
static int read_values(Loader *l, const Row *row, int first) {
    Sheet *sheet = l->sheet;
    int count = 0;
    for (guint i = 0; i < sheet->fields->len; i++) {
        l->values[i] = (Cell){.number = NAN};
    }
    for (int i = first; i != NO_COLUMN; i = l->next[i]) {
        const SheetColumn *c = &sheet->columns[i];
        const SheetField *field = sheet_field(sheet, c->field);
        Cell cell = row_cell(row, i);
        double number = field->is_text ? NAN : number_in(cell, sheet->mark);
        if (!isnan(number) || (field->is_text && cell.kind)) {
            l->values[c->field] =
                (Cell){field->is_text ? CELL_TEXT : CELL_NUMBER, cell.text, number};
            count++;
        } else if (!number_is_missing(cell)) {
            bool is_garbled =
                (field->is_price || sheet->fields->len == 1) && strpbrk(cell.text, "0123456789");
            sighting_note(&sheet->skipped[is_garbled ? SKIP_BAD_NUMBER : SKIP_BAD_CELL], row->line,
                          cell.text);
            if (is_garbled) {
                return -1;
            }
        }
    }
    for (int i = first; i != NO_COLUMN; i = l->next[i]) {
        if (sheet->columns[i].copy >= 0) {
            l->values[sheet->columns[i].copy] = l->values[sheet->columns[i].field];
        }
    }
    return count;
}

/* Why the row as a whole is of no use, or SKIP_COUNT. Cells that are further beyond the table than
 * a stray separator would push them are notes. */
static Skip judge_row(BarTime *time, const Loader *l, const Row *row) {
    const Sheet *sheet = l->sheet;
    if (!sheet_time(time, sheet, row, l->repeated)) {
        bool has_number = false;
        for (int i = 0; i < MIN(row->count, sheet->width); i++) {
            has_number |= number_is_in(row->cells[i]);
        }
        return has_number ? SKIP_BAD_TIME : SKIP_NOT_DATA;
    }
    if (sheet->table->separator && row_cell(row, sheet->width).kind) {
        return SKIP_TOO_WIDE;
    }
    size_t length = strlen(row_text(row, sheet->symbol));
    if (sheet->symbol != NO_COLUMN && (length == 0 || length > MAX_SYMBOL_BYTES)) {
        return SKIP_NO_SYMBOL;
    }
    bool is_short = row->line == sheet->table->unended_line && row->count < sheet->usual_width;
    return is_short ? SKIP_CUT_SHORT : SKIP_COUNT;
}

static const char *symbol_of(const Sheet *sheet, const Row *row, int column) {
    if (sheet->only_symbol) {
        return sheet->only_symbol;
    }
    return sheet->columns[column].symbol ? sheet->columns[column].symbol
                                         : row_text(row, sheet->symbol);
}

static bool load_row(Loader *l, const Row *row, Error *error) {
    Sheet *sheet = l->sheet;
    SheetBar bar = {.values = l->values, .line = row->line};
    Skip why = judge_row(&bar.time, l, row);
    bool is_empty = true;
    sheet->rows++;
    for (guint i = 0; why == SKIP_COUNT && i < l->heads->len; i++) {
        int first = g_array_index(l->heads, int, i);
        int count = read_values(l, row, first);
        is_empty &= count == 0;
        bar.symbol = symbol_of(sheet, row, first);
        if (count > 0 && !store_bar(l->store, &bar, error)) {
            return false;
        }
    }
    if (is_empty) {
        sighting_note(&sheet->skipped[why == SKIP_COUNT ? SKIP_NO_VALUES : why], row->line,
                      row_text(row, sheet->time));
    }
    return true;
}

/* Looks for the row that the refused one repeats, to name both. */
static void explain_clash(const Loader *l, Error *error) {
    const Sheet *sheet = l->sheet;
    const SheetBar *clash = &l->store->clash;
    Error bar = *error;
    BarTime time;
    Row row = sheet_start(sheet);
    g_hash_table_remove_all(l->repeated);
    while (
        table_next(sheet->table, &row) &&
        (!sheet_time(&time, sheet, &row, l->repeated) || time.key != clash->time.key ||
         (sheet->symbol_count > 1 && strcmp(row_text(&row, sheet->symbol), clash->symbol) != 0))) {
    }
    bool lacks_zone = !sheet->dates_only && !sheet->zone_name && !sheet->has_offsets;
    if (row.line == clash->line && l->store->rival) {
        error_input(error,
                    "line %" PRId64
                    " is a duplicate of a row of %s (%s) with other values; if these "
                    "are two series, import each with its own %s; if not, choose with --duplicates "
                    "first or last",
                    clash->line, l->store->rival, bar.message,
                    sheet->is_alone ? "--symbol" : "--table and --symbol");
    } else {
        error_input(error,
                    "line %" PRId64 " is a duplicate of line %" PRId64 " (%s) with other values; "
                    "%schoose with --duplicates first or last",
                    clash->line, row.line, bar.message,
                    lacks_zone ? "if the clocks went back then, give --timezone; if not, " : "");
    }
    row_free(&row);
}

bool load_sheet(json_t *reports, Store *store, Sheet *sheet, Error *error) {
    Loader l = {.sheet = sheet,
                .store = store,
                .repeated = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                .heads = g_array_new(false, false, sizeof(int)),
                .next = g_new0(int, sheet->width),
                .values = g_new0(Cell, sheet->fields->len)};
    chain_columns(&l);
    Row row = sheet_start(sheet);
    bool ok = store_begin(store, sheet, error);
    while (ok && table_next(sheet->table, &row)) {
        sheet_progress(sheet, &row, 0.25, 1);
        ok = load_row(&l, &row, error);
    }
    if (store->clash.symbol) {
        explain_clash(&l, error);
    }
    json_t *report = sheet_describe(sheet);
    json_array_append_new(reports, report);
    ok = ok && sheet_check_skips(sheet, error) && store_settle(report, store, error);
    store_end(store);
    row_free(&row);
    g_hash_table_unref(l.repeated);
    g_array_unref(l.heads);
    g_free(l.next);
    g_free(l.values);
    return ok;
}
