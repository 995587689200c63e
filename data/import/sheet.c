#include "data/import/sheet.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define EARLIEST_EPOCH ((Time)-7258118400) /* 1740 */
#define LATEST_EPOCH ((Time)7258118400)    /* 2200 */
#define MOST_FAULTY_SHARE 0.05

static const struct {
    const char *reason, *remedy;
} skips[SKIP_COUNT] = {
    [SKIP_NOT_DATA] = {"not data", ""},
    [SKIP_NO_VALUES] = {"no values", ""},
    [SKIP_REPEATED] = {"a repeat of another row", ""},
    [SKIP_OPEN_BAR] = {"a time of day among dates, as a bar that is still open has", ""},
    [SKIP_BAD_CELL] = {"a cell beside the prices that is no number; the rest of the row is kept",
                       ""},
    [SKIP_BAD_TIME] = {"a time that cannot be read", "correct them, or try --dates or --columns"},
    [SKIP_BAD_NUMBER] = {"a number that cannot be read", "correct them, or try --decimal"},
    [SKIP_NO_SYMBOL] = {"no symbol, or one that is too long", "correct them"},
    [SKIP_TOO_WIDE] = {"more cells than there are columns", "quote cells that hold the separator"},
    [SKIP_CUT_SHORT] = {"cut short at the end of the file", "fetch it again"},
};

bool sheet_parse(Stamp *stamp, const Sheet *sheet, const char *cell) {
    char date[16];
    if (sheet->years && strlen(cell) == 4) {
        snprintf(date, sizeof date, "%.4s-01-01", cell);
        return stamp_parse(stamp, date, sheet->this_year) && !stamp->is_epoch;
    }
    return stamp_parse(stamp, cell, sheet->this_year);
}

bool sheet_stamp(Stamp *stamp, const Sheet *sheet, const Records *row) {
    if (!sheet_parse(stamp, sheet, records_cell(row, sheet->time)) ||
        (sheet->clock != NO_COLUMN && !stamp_add_clock(stamp, records_cell(row, sheet->clock)))) {
        return false;
    }
    return !stamp->zone || strcmp(stamp->zone, sheet->zone_name) == 0;
}

bool sheet_is_used(const Sheet *sheet, int i) {
    const SheetColumn *c = &sheet->columns[i];
    bool is_row_number = i == 0 && sheet->has_header && !*c->name;
    return sheet_holds_values(sheet, i) && c->numbers + c->texts > 0 && !is_row_number;
}

bool sheet_check_name(const char *name, Error *error) {
    size_t length = strlen(name);
    size_t high = 0;
    for (size_t i = 0; i < length; i++) {
        high += (name[i] & 0x80) != 0;
    }
    return high < 2 || length < 4 || 5 * high < 2 * length || text_is_utf8(name, length) ||
           error_input(error,
                       "its symbols are not Unicode; say what they are with --encoding, such "
                       "as GBK, SHIFT_JIS or CP1252");
}

/* An epoch's size tells its unit, except within three years of 1970: there the file's does. */
static Time epoch_time(const Sheet *sheet, int64_t epoch) {
    Time time = time_from_epoch(epoch, time_epoch_unit(epoch));
    bool doubtful = sheet->epochs_before_1970 || time < EARLIEST_EPOCH || time > LATEST_EPOCH;
    return doubtful ? time_from_epoch(epoch, MAX(sheet->epoch_unit, 1)) : time;
}

Time sheet_local_time(const Sheet *sheet, const Stamp *stamp, Order order) {
    return stamp->is_epoch ? zone_to_local(sheet->zone, epoch_time(sheet, stamp->epoch))
                           : stamp->dates[order] + stamp->clock;
}

bool sheet_time(BarTime *bar, const Sheet *sheet, const Stamp *stamp) {
    Time local = sheet_local_time(sheet, stamp, sheet->order);
    bar->instant = stamp->is_epoch ? epoch_time(sheet, stamp->epoch)
                   : stamp->has_offset
                       ? local - stamp->offset
                       : zone_to_utc(stamp->zone ? &sheet->named_zone : sheet->zone, local);
    bar->key = sheet->dates_only ? time_midnight(local + HOUR) : bar->instant;
    bar->is_open = sheet->dates_only && local != bar->key && llabs(local - bar->key) != HOUR;
    return stamp->is_epoch
               ? sheet->epoch_unit && bar->key > EARLIEST_EPOCH && bar->key < LATEST_EPOCH
               : (stamp->orders & BIT(sheet->order)) != 0;
}

bool sheet_holds_values(const Sheet *sheet, int column) {
    const char *name = sheet->columns[column].name;
    return column != sheet->time && column != sheet->clock && column != sheet->symbol &&
           !(name && strcmp(name, "-") == 0);
}

void sheet_skip(Sheet *sheet, Skip why, int64_t line, const char *example) {
    Skipped *skipped = &sheet->skipped[why];
    if (skipped->count++ == 0) {
        skipped->line = line;
        snprintf(skipped->example, sizeof skipped->example, "%s", example);
    }
}

bool sheet_check_skips(const Sheet *sheet, Error *error) {
    for (Skip why = SKIP_BAD_TIME; why < SKIP_COUNT; why++) {
        const Skipped *s = &sheet->skipped[why];
        if (s->count > 0 &&
            (s->count == sheet->rows ||
             (s->count > 1 && (double)s->count > MOST_FAULTY_SHARE * (double)sheet->rows))) {
            return error_input(error,
                               "%" PRId64 " of %" PRId64 " rows have %s, the first at line %" PRId64
                               " (\"%s\"); %s",
                               s->count, sheet->rows, skips[why].reason, s->line, s->example,
                               skips[why].remedy);
        }
    }
    return true;
}

void sheet_progress(const Sheet *sheet, const Records *records, int pass) {
    if (sheet->options->on_progress && records->line % (1 << 15) == 0) {
        double share = (double)records->bytes / (double)sheet->unpacked->size;
        sheet->options->on_progress(sheet->unpacked->name,
                                    pass ? 0.25 + 0.75 * share : 0.25 * share);
    }
}

static json_t *describe_columns(const Sheet *sheet) {
    json_t *list = json_array();
    for (int i = 0; i < sheet->width; i++) {
        const SheetColumn *c = &sheet->columns[i];
        const char *field = i == sheet->time || i == sheet->clock ? "time"
                            : i == sheet->symbol                  ? "symbol"
                            : c->field == NO_COLUMN               ? NULL
                            : c->meaning && c->copy != NO_COLUMN  ? sheet->fields.items[c->copy]
                                                                  : sheet->fields.items[c->field];
        json_push(&list, json_pack("{so so so}", "name", json_text(c->name), "as", json_text(field),
                                   "symbol", json_text(c->symbol)));
    }
    return list;
}

json_t *sheet_describe(const Sheet *sheet) {
    static const char *const orders[ORDER_COUNT] = {"ymd", "dmy", "mdy"};
    json_t *skipped = json_array();
    for (Skip why = 0; why < SKIP_COUNT; why++) {
        const Skipped *s = &sheet->skipped[why];
        if (s->count > 0) {
            json_push(&skipped, json_pack("{ss sI sI so}", "reason", skips[why].reason, "rows",
                                          (json_int_t)s->count, "first_line", (json_int_t)s->line,
                                          "example", json_text(s->example)));
        }
    }
    return json_pack("{so ss# sb ss ss so sI so}", "file", json_text(sheet->unpacked->name),
                     "separator", &sheet->separator, 1, "header", sheet->has_header, "dates",
                     sheet->epoch_unit ? "epoch" : orders[sheet->order], "decimal",
                     sheet->mark == MARK_POINT ? "point" : "comma", "columns",
                     describe_columns(sheet), "rows", (json_int_t)sheet->rows, "skipped", skipped);
}

void sheet_free(Sheet *sheet) {
    for (int i = 0; sheet->columns && i < sheet->width; i++) {
        free(sheet->columns[i].name);
        free(sheet->columns[i].symbol);
    }
    free(sheet->columns);
    free(sheet->only_symbol);
    names_free(&sheet->fields);
    zone_free(&sheet->named_zone);
}
