#include "data/table_file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "data/import/sheet.h"
#include "data/import/unpack.h"

typedef struct Request {
    const FileColumn *columns;
    int count;
    FileRowVisitor *visit;
    void *context;
    int *places; /* of each column in the table, or NO_COLUMN */
    FileValue *values;
    bool found;
} Request;

/* Its own name is best, then that with a unit after it, and then a synonym by its rank. */
static int find_column(const Row *header, const char *wanted) {
    Meaning meaning = heading_sense(wanted).meaning;
    int found = NO_COLUMN;
    for (int i = 0, best = INT32_MAX; i < header->count; i++) {
        const char *name = header->cells[i].text;
        Sense sense = heading_sense(name);
        char bare[sizeof(Heading)];
        g_strlcpy(bare, name, MIN(strcspn(name, "([") + 1, sizeof bare));
        int cost = INT32_MAX;
        if (strcmp(heading_fold(bare).text, wanted) == 0) {
            cost = strlen(bare) < strlen(name) ? -1 : -2;
        } else if (sense.meaning == meaning && (meaning == MEANS_SYMBOL || meaning == MEANS_TIME)) {
            cost = sense.rank;
        }
        if (cost < best) {
            best = cost;
            found = i;
        }
    }
    return found;
}

/* The header is the first row with every column that is needed. */
static bool find_header(Request *r, Sheet *sheet) {
    for (const Row *row = sheet->sample; row < sheet->sample + sheet->sampled; row++) {
        bool fits = true;
        for (int i = 0; i < r->count; i++) {
            r->places[i] = find_column(row, r->columns[i].name);
            fits &= r->places[i] != NO_COLUMN || r->columns[i].optional;
        }
        if (fits) {
            sheet->header = row;
            sheet->first = sheet->dated = (int)(row - sheet->sample) + 1;
            sheet->width = row->count;
            return true;
        }
    }
    return false;
}

/* Unlike a price, "50,000" between commas is an amount with a thousands mark. */
static bool survey(const Request *r, Sheet *sheet, Error *error) {
    sheet->columns = g_new0(SheetColumn, sheet->width);
    for (int i = 0; i < r->count; i++) {
        if (r->places[i] != NO_COLUMN) {
            sheet->columns[r->places[i]].is_key = r->columns[i].type != FILE_NUMBER;
        }
        if (r->columns[i].type == FILE_TIME) {
            sheet->time = r->places[i];
        }
    }
    if (!sheet_survey(sheet, error)) {
        return false;
    }
    if (sheet->unclear_date.count) {
        return error_input(error,
                           "line %" PRId64 ": in \"%s\" it is not clear which is the day and which "
                           "the month; write dates as YYYY-MM-DD",
                           sheet->unclear_date.line, sheet->unclear_date.example);
    }
    return !sheet->unclear_number.count || sheet->table->separator == ',' ||
           error_input(error,
                       "line %" PRId64 ": in \"%s\" it is not clear whether the mark is for "
                       "decimals or thousands; write it with two decimals, or with no mark",
                       sheet->unclear_number.line, sheet->unclear_number.example);
}

static bool read_value(FileValue *value, const FileColumn *column, const Sheet *sheet,
                       const Row *row, int place, Error *error) {
    Cell cell = row_cell(row, place);
    BarTime time = {0};
    *value = (FileValue){
        .missing = place == NO_COLUMN, .text = cell.text, .number = number_in(cell, sheet->mark)};
    if (value->missing) {
        return true;
    }
    if (!cell.kind) {
        return error_input(error, "it has no %s; fill it in, or remove the row", column->name);
    }
    if (column->type == FILE_NUMBER && isnan(value->number)) {
        return error_input(error, "its %s, \"%.40s\", is not a number", column->name, cell.text);
    }
    if (column->type == FILE_TIME) {
        Stamp stamp;
        if (!sheet_stamp(&stamp, sheet, row) || !stamp_is_likely(&stamp) ||
            !sheet_time(&time, sheet, row, NULL)) {
            return error_input(error,
                               "its %s, \"%.40s\", is not a date or a time; write it as "
                               "YYYY-MM-DD",
                               column->name, cell.text);
        }
        value->time = time.is_open || sheet->rounded ? time.instant : time.key;
    }
    return true;
}

static bool read_rows(const Request *r, const Sheet *sheet, Error *error) {
    Row row = sheet_start(sheet);
    bool ok = true;
    while (ok && table_next(sheet->table, &row)) {
        if (sheet->table->separator && row_cell(&row, sheet->width).kind) {
            ok = error_input(error, "it has more cells than there are columns; quote those that "
                                    "hold the separator");
        }
        for (int i = 0; ok && i < r->count; i++) {
            ok = read_value(&r->values[i], &r->columns[i], sheet, &row, r->places[i], error);
        }
        ok = (ok && r->visit(r->context, r->values, error)) ||
             error_prefix(error, "line %" PRId64, row.line);
    }
    row_free(&row);
    return ok;
}

static bool read_spool(void *request, const Spool *spool, Error *error) {
    static const ImportOptions options = {.order = DETECT, .mark = DETECT};
    Request *r = request;
    bool ok = true;
    for (guint i = 0; ok && i < spool->tables->len; i++) {
        Sheet sheet = {&options, spool, &g_array_index(spool->tables, Table, i)};
        sheet_open(&sheet);
        if (!sheet.table->is_hidden && find_header(r, &sheet)) {
            ok = !r->found || error_input(error, "it has several such tables; keep one");
            ok = ok && survey(r, &sheet, error) && read_rows(r, &sheet, error);
            r->found = true;
        }
        sheet_close(&sheet);
    }
    return (ok && spool_check(spool, error)) || error_prefix(error, "%s", spool->name);
}

bool table_file_read(const char *path, const FileColumn *columns, int count, FileRowVisitor *visit,
                     void *context, Error *error) {
    Request r = {.columns = columns,
                 .count = count,
                 .visit = visit,
                 .context = context,
                 .places = g_new0(int, count),
                 .values = g_new0(FileValue, count)};
    bool ok = unpack_each(path, NULL, "save it as UTF-8", read_spool, &r, error);
    if (ok && !r.found) {
        GString *names = g_string_new("");
        for (int i = 0; i < count; i++) {
            if (!columns[i].optional) {
                g_string_append_printf(names, "%s%s", names->len ? ", " : "", columns[i].name);
            }
        }
        ok = error_input(error, "%s has no header with the columns %s; add one", path, names->str);
        g_string_free(names, true);
    }
    g_free(r.places);
    g_free(r.values);
    return ok;
}
