/* The rows of a result as a table, CSV or JSON, written as they come. */
#pragma once

#include <stdio.h>

#include "base/grid.h"

typedef enum Format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } Format;

extern const char *const format_names[]; /* ends with NULL */

/* The kinds of number differ only in how a table shows them. */
typedef enum CellKind {
    CELL_WORD, /* our own text, which needs no quoting */
    CELL_NAME, /* a user's text */
    CELL_INTEGER,
    CELL_FIGURE,
    CELL_LEVEL,
    CELL_SHARE,
    CELL_MONEY,
} CellKind;

enum { MOST_CELLS = 128 };

/* NULL and NaN are missing values. */
typedef struct Cell {
    const char *key;
    CellKind kind;
    const char *text;
    double number;
    const char *heading; /* in a table, if it is not the key */
    bool is_left_out;
} Cell;

/* Start with the first three set, and the rest zero. */
typedef struct Rows {
    FILE *stream;
    Format format;
    bool exact; /* for a program: every digit, and names with no guard against formulas */
    int64_t count;
    Text line;
    Grid grid; /* a table is held back until its widths are known */
} Rows;

/* Every row has the same keys, and leaves out the same. */
bool rows_add(Rows *rows, const Cell *cells, int count, Error *error);

/* Ends the text if `ok`, frees the rows, and returns whether all went well. */
bool rows_finish(Rows *rows, bool ok, Error *error);
