#include "data/import/sheet.h"

#include <inttypes.h>

enum { SAMPLE_BYTES = 4 << 20 };

#define MOST_FAULTY_SHARE 0.05

static const struct {
    const char *reason, *remedy;
} skips[SKIP_COUNT] = {
    [SKIP_NOT_DATA] = {"not data", ""},
    [SKIP_NO_VALUES] = {"no values", ""},
    [SKIP_REPEATED] = {"a repeat of another row", ""},
    [SKIP_OPEN_BAR] = {"a time of day among dates, as a bar that is still open has", ""},
    [SKIP_BAD_CELL] = {"a cell that is no number; the rest of the row is kept", ""},
    [SKIP_BAD_TIME] = {"a time that cannot be read", "correct them, or try --dates or --columns"},
    [SKIP_BAD_NUMBER] = {"a number that cannot be read", "correct them, or try --decimal"},
    [SKIP_NO_SYMBOL] = {"no symbol, or one that is too long", "correct them"},
    [SKIP_TOO_WIDE] = {"more cells than there are columns", "quote cells that hold the separator"},
    [SKIP_CUT_SHORT] = {"cut short at the end of the file", "fetch it again"},
};

void sheet_open(Sheet *s) {
    s->texts = g_string_chunk_new(1 << 10);
    s->fields = g_array_new(false, true, sizeof(SheetField));
    s->sample = g_new0(Row, SAMPLE_ROWS + 1);
    s->time = s->month = s->day = s->clock = s->part = s->season = s->symbol = NO_COLUMN;
    s->step = HOUR;
    s->part_step = MINUTE;
    for (Row *row = s->sample; s->sampled < SAMPLE_ROWS && table_next(s->table, row); row++) {
        s->sampled++;
        row[1].next = row->next - s->table->start < SAMPLE_BYTES ? row->next : s->table->end;
    }
}

void sheet_close(Sheet *s) {
    for (int i = 0; i <= s->sampled; i++) {
        row_free(&s->sample[i]);
    }
    g_free(s->sample);
    g_free(s->columns);
    g_array_unref(s->fields);
    g_string_chunk_free(s->texts);
    zone_free(&s->zone);
}

Row sheet_start(const Sheet *sheet) {
    return (Row){.next = sheet->first > 0 ? sheet->sample[sheet->first - 1].next : 0};
}

const char *sheet_keep(const Sheet *sheet, const char *text, ssize_t size) {
    return g_string_chunk_insert_len(sheet->texts, text, size);
}

/* With no name under a header, the first column numbers the rows, and a sparse one has notes. */
bool sheet_is_used(const Sheet *sheet, int i) {
    const SheetColumn *c = &sheet->columns[i];
    int64_t filled = c->numbers + c->texts;
    bool is_aside = sheet->header && !*c->name && (i == 0 || 2 * filled < sheet->stamps);
    return !c->is_key && filled > 0 && !is_aside;
}

/* One text among numbers is a mark for no value, however often it stands. */
bool column_is_text(const SheetColumn *c) {
    return c->numbers == 0 || (c->texts > c->numbers && !c->label);
}

void sighting_note(Sighting *sighting, int64_t line, const char *example) {
    if (sighting->count++ == 0) {
        sighting->line = line;
        g_strlcpy(sighting->example, example, sizeof sighting->example);
    }
}

bool sheet_check_skips(const Sheet *sheet, Error *error) {
    for (Skip why = SKIP_BAD_TIME; why < SKIP_COUNT; why++) {
        const Sighting *s = &sheet->skipped[why];
        if (s->count == sheet->rows ||
            (s->count > 1 && (double)s->count > MOST_FAULTY_SHARE * (double)sheet->rows)) {
            return error_input(error,
                               "%" PRId64 " of %" PRId64 " rows have %s, the first at line %" PRId64
                               " (\"%s\"); %s",
                               s->count, sheet->rows, skips[why].reason, s->line, s->example,
                               skips[why].remedy);
        }
    }
    return true;
}

void sheet_progress(const Sheet *sheet, const Row *row, double from, double to) {
    const Table *t = sheet->table;
    if (sheet->options->on_progress && row->line % (1 << 15) == 0) {
        double share = (double)(row->next - t->start) / (double)(t->end - t->start);
        sheet->options->on_progress(sheet->name, from + (to - from) * share);
    }
}

static const char *use_of(const Sheet *s, int i) {
    if (i == s->time || i == s->month || i == s->day || i == s->clock || i == s->part) {
        return "time";
    }
    if (i == s->symbol) {
        return "symbol";
    }
    return s->columns[i].field < 0 ? NULL : sheet_field(s, s->columns[i].field)->name;
}

json_t *sheet_describe(const Sheet *sheet) {
    static const char *const orders[ORDER_COUNT] = {"ymd", "dmy", "mdy"};
    json_t *columns = json_array();
    json_t *skipped = json_array();
    for (int i = 0; i < sheet->width; i++) {
        const SheetColumn *c = &sheet->columns[i];
        json_array_append_new(columns, json_pack("{so so so}", "name", json_text(c->name), "as",
                                                 json_text(use_of(sheet, i)), "symbol",
                                                 json_text(c->symbol)));
    }
    for (Skip why = 0; why < SKIP_COUNT; why++) {
        const Sighting *s = &sheet->skipped[why];
        if (s->count > 0) {
            json_array_append_new(skipped, json_pack("{ss sI sI so}", "reason", skips[why].reason,
                                                     "rows", s->count, "first_line", s->line,
                                                     "example", json_text(s->example)));
        }
    }
    return json_pack("{so ss sb ss ss ss? so sI so}", "file", json_text(sheet->name), "separator",
                     (char[]){sheet->table->separator, 0}, "header", sheet->header != NULL, "dates",
                     sheet->epoch_unit ? "epoch" : orders[sheet->order], "decimal",
                     sheet->mark == MARK_POINT ? "point" : "comma", "zone", sheet->zone_name,
                     "columns", columns, "rows", sheet->rows, "skipped", skipped);
}
