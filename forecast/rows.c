#include "forecast/rows.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/decimal.h"
#include "base/json.h"

enum { USUAL_DIGITS = 10 };

const char *const format_names[] = {"table", "csv", "json", NULL};

static bool is_text(const Cell *cell) {
    return cell->kind == CELL_WORD || cell->kind == CELL_NAME;
}

static int digits_of(const Rows *r) {
    return r->exact ? DBL_DECIMAL_DIG : USUAL_DIGITS;
}

static void show_cell(Grid *grid, const Cell *cell) {
    static const struct {
        const char *format;
        double factor;
    } looks[] = {
        [CELL_INTEGER] = {"%.0f", 1},   [CELL_FIGURE] = {"%#.6g", 1}, [CELL_LEVEL] = {"%g%%", 100},
        [CELL_SHARE] = {"%.2f%%", 100}, [CELL_MONEY] = {"%.2f", 1},
    };
    if (is_text(cell)) {
        grid_cell(grid, "%s", cell->text ? cell->text : "-");
    } else {
        grid_figure(grid, looks[cell->kind].format, looks[cell->kind].factor * cell->number);
    }
}

static void add_to_table(Rows *r, const Cell *cells, int count) {
    if (r->count == 0) {
        for (int i = 0; i < count; i++) {
            grid_cell(&r->grid, "%s", cells[i].heading ? cells[i].heading : cells[i].key);
        }
        grid_end_row(&r->grid);
    }
    for (int i = 0; i < count; i++) {
        show_cell(&r->grid, &cells[i]);
    }
    grid_end_row(&r->grid);
}

/* Most names need no guard, which is far quicker to see than to apply. */
static bool is_plain(const char *name) {
    while (g_ascii_isalnum(*name)) {
        name++;
    }
    return !*name;
}

static void put_field(Rows *r, const Cell *cell) {
    if (is_text(cell) ? !cell->text : isnan(cell->number)) {
        return;
    }
    if (cell->kind == CELL_WORD || (cell->kind == CELL_NAME && !r->exact && is_plain(cell->text))) {
        text_append(&r->line, cell->text, strlen(cell->text));
    } else if (cell->kind != CELL_NAME) {
        char number[DECIMAL_ROOM];
        text_append(&r->line, number, (size_t)decimal_format(number, cell->number, digits_of(r)));
    } else if (r->exact) {
        text_quoted(&r->line, cell->text, '"');
    } else {
        text_csv_field(&r->line, cell->text);
    }
}

static void add_csv(Rows *r, const Cell *cells, int count) {
    for (int i = 0; r->count == 0 && i < count; i++) {
        fprintf(r->stream, "%s%c", cells[i].key, i + 1 < count ? ',' : '\n');
    }
    text_clear(&r->line);
    for (int i = 0; i < count; i++) {
        put_field(r, &cells[i]);
        text_append(&r->line, i + 1 < count ? "," : "\n", 1);
    }
    fputs(text_string(&r->line), r->stream);
}

static json_t *json_cell(const Cell *cell) {
    if (is_text(cell)) {
        return json_text(cell->text);
    }
    return cell->kind == CELL_INTEGER ? json_integer((json_int_t)cell->number)
                                      : json_figure(cell->number);
}

static void add_json(const Rows *r, const Cell *cells, int count) {
    json_t *row = json_object();
    for (int i = 0; i < count; i++) {
        json_put(&row, cells[i].key, json_cell(&cells[i]));
    }
    fputs(r->count == 0 ? "[\n" : ",\n", r->stream);
    json_dumpf(row, r->stream, JSON_REAL_PRECISION(digits_of(r)));
    json_decref(row);
}

static bool check_stream(FILE *stream, Error *error) {
    return !ferror(stream) || error_errno(error, ERROR_FAILED, "cannot write the forecasts");
}

bool rows_add(Rows *r, const Cell *given, int given_count, Error *error) {
    Cell cells[MOST_CELLS];
    int count = 0;
    for (int i = 0; i < given_count; i++) {
        if (!given[i].is_left_out) {
            cells[count++] = given[i];
        }
    }
    if (r->format == FORMAT_TABLE) {
        add_to_table(r, cells, count);
    } else if (r->format == FORMAT_CSV) {
        add_csv(r, cells, count);
    } else {
        add_json(r, cells, count);
    }
    r->count++;
    return check_stream(r->stream, error);
}

bool rows_finish(Rows *r, bool ok, Error *error) {
    if (ok && r->format == FORMAT_JSON) {
        fputs(r->count ? "\n]\n" : "[]\n", r->stream);
    }
    ok = ok && grid_print(&r->grid, r->stream, error);
    if (ok) {
        fflush(r->stream);
    }
    grid_free(&r->grid);
    text_free(&r->line);
    return ok && check_stream(r->stream, error);
}
