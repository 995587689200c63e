/* A table with a row for each day and a column for each hour, as power exchanges keep them. */
#include "data/import/sheet.h"

static bool is_hour(const Sheet *sheet, int i) {
    Cell name = {.kind = CELL_TEXT, .text = sheet->columns[i].name};
    return !sheet->columns[i].is_key &&
           (sheet_count(name.text) >= 0 ||
            (strpbrk(name.text, ":-") && stamp_add_clock(&(Stamp){0}, name)));
}

/* Numbers alone are hours only if there are just a day's: more may be maturities, or codes. */
bool sheet_is_across(const Sheet *sheet) {
    int hours = 0;
    int most = 0;
    for (int i = 0; i < sheet->width && sheet->clock == NO_COLUMN && !sheet->years; i++) {
        hours += is_hour(sheet, i);
        most = MAX(most, sheet_count(sheet->columns[i].name));
    }
    return hours >= 24 && most <= 25;
}

static bool add_row(Spool *spool, const Sheet *sheet, int64_t line, const Cell cells[4],
                    Error *error) {
    for (int i = 0; i < (sheet->symbol == NO_COLUMN ? 3 : 4); i++) {
        spool_add(spool, cells[i]);
    }
    return spool_end_row(spool, line, error);
}

bool sheet_turn(Spool *turned, const Sheet *sheet, Error *error) {
    const Cell header[] = {{CELL_TEXT, row_text(sheet->header, sheet->time)},
                           {CELL_TEXT, "hour"},
                           {CELL_TEXT, "close"},
                           {CELL_TEXT, "symbol"}};
    spool_begin(turned, *sheet->table)->unended_line = 0;
    bool ok = add_row(turned, sheet, 0, header, error);
    Row row = sheet_start(sheet);
    while (ok && table_next(sheet->table, &row)) {
        for (int i = 0; ok && i < sheet->width; i++) {
            const Cell cells[] = {row_cell(&row, sheet->time),
                                  {CELL_TEXT, sheet->columns[i].name},
                                  row_cell(&row, i),
                                  row_cell(&row, sheet->symbol)};
            if (!number_is_missing(cells[2]) && is_hour(sheet, i)) {
                ok = add_row(turned, sheet, row.line, cells, error);
            }
        }
    }
    row_free(&row);
    return ok && spool_check(turned, error);
}
