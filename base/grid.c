#include "base/grid.h"

#include <errno.h>
#include <libsmartcols.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void grid_cell(Grid *grid, const char *format, ...) {
    char cell[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell, sizeof cell, format, arguments);
    va_end(arguments);
    text_make_printable(cell);
    text_printf(&grid->text, "%s\t", cell);
}

void grid_figure(Grid *grid, const char *format, double value) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    isnan(value) ? grid_cell(grid, "-") : grid_cell(grid, format, value);
#pragma GCC diagnostic pop
}

void grid_heading(Grid *grid, const char *words) {
    text_printf(&grid->text, "%s\t\n", words);
}

void grid_end_row(Grid *grid) {
    text_append(&grid->text, "\n", 1);
}

static bool is_figure(const char *cell) {
    char *end = NULL;
    (void)strtod(cell, &end);
    return strcmp(cell, "-") == 0 || !*end || *end == '%';
}

/* A column is set to the right until it meets a word below its heading. */
static bool add_row(struct libscols_table *table, char *cells, bool is_heading) {
    struct libscols_line *line = scols_table_new_line(table, NULL);
    for (size_t i = 0; line && *cells; i++) {
        const char *cell = strsep(&cells, "\t");
        if (scols_line_set_data(line, i, cell) != 0) {
            return false;
        }
        if (!is_heading && !is_figure(cell)) {
            scols_column_set_flags(scols_table_get_column(table, i), 0);
        }
    }
    return line != NULL;
}

static bool fill(struct libscols_table *table, char *rows) {
    size_t columns = 0;
    for (const char *at = rows; *at; at++) {
        columns = *at == '\n' ? 0 : columns + (*at == '\t');
        if (columns > scols_table_get_ncols(table) &&
            !scols_table_new_column(table, "", 0, SCOLS_FL_RIGHT)) {
            return false;
        }
    }
    for (bool is_heading = true; *rows; is_heading = false) {
        if (!add_row(table, strsep(&rows, "\n"), is_heading)) {
            return false;
        }
    }
    return true;
}

bool grid_print(Grid *grid, FILE *stream, Error *error) {
    if (grid->text.length == 0) {
        return true;
    }
    struct libscols_table *table = scols_new_table();
    bool ok =
        table && fill(table, grid->text.data) && scols_table_set_column_separator(table, "  ") == 0;
    if (ok) {
        scols_table_set_stream(table, stream);
        scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
        scols_table_enable_noheadings(table, true);
        scols_table_enable_minout(table, true);
        errno = 0; /* the only sign that it left a cell out, for want of memory */
        ok = scols_print_table(table) == 0 && errno != ENOMEM;
    }
    scols_unref_table(table);
    text_clear(&grid->text);
    return ok || error_set(error, "out of memory for a table");
}

bool grid_show(Grid *grid, Error *error) {
    bool ok = grid_print(grid, stdout, error);
    grid_free(grid);
    return ok;
}

void grid_free(Grid *grid) {
    text_free(&grid->text);
}
