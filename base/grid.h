/* A table for a terminal. Columns of figures are set to the right. Start from {0}. */
#pragma once

#include <stdio.h>

#include "base/text.h"

/* Cells end with a tab and rows with a newline; no cell holds a control character. */
typedef struct Grid {
    Text text;
} Grid;

void grid_cell(Grid *grid, const char *format, ...) PRINTF_LIKE(2, 3);

/* `format` takes one double; NaN is shown as a dash. */
void grid_figure(Grid *grid, const char *format, double value);

/* A whole row from words separated by tabs. */
void grid_heading(Grid *grid, const char *words);

void grid_end_row(Grid *grid);

/* Prints the rows so far, and forgets them. */
bool grid_print(Grid *grid, FILE *stream, Error *error);

/* Prints to standard output, and frees. */
bool grid_show(Grid *grid, Error *error);

void grid_free(Grid *grid);
