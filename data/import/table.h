/* What every reader hands over: the tables of one file, as rows of typed cells, with what the file
 * states of them. Rows wait in a temporary file, so they can be read again in little memory. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

typedef enum CellKind {
    CELL_MISSING,
    CELL_TEXT,
    CELL_NUMBER,
    CELL_FORMULA, /* that may never have been computed: its number is 0, or NaN for none */
    CELL_TIME,    /* in seconds, by the wall clock */
    CELL_CLOCK,   /* the seconds of a day */
} CellKind;

/* Only text is interpreted. The others have a number, and a text that shows them. */
typedef struct Cell {
    CellKind kind;
    const char *text;
    double number;
} Cell;

typedef struct Table {
    FILE *rows;
    int64_t start, end;
    char separator;       /* of a text file; otherwise 0 */
    int64_t unended_line; /* the last, if no line break ends it */

    /* What the file states. Each may be NULL. */
    const char *part;  /* the name of the sheet, or the key of the list */
    const char *field; /* what its only column of values holds */
    const char *symbol, *zone;
    bool is_daily, is_hidden;
} Table;

/* The tables of one file. */
typedef struct Spool {
    const char *name;      /* for messages */
    const char *file_name; /* what names a lone series; NULL for standard input */

    GArray *tables;
    GStringChunk *texts; /* that the tables point to */

    FILE *rows;
    int64_t size, limit;
    char *row; /* the one at hand */
    size_t used, room;
    int count, filled; /* its cells */
} Spool;

/* A file in TMPDIR that has no name. */
FILE *temporary_file(Error *error);

/* The rows may come to `limit` bytes. Close the spool whether or not this succeeds. */
bool spool_open(Spool *spool, int64_t limit, Error *error);
void spool_close(Spool *spool);

/* Later rows belong to this table. The result is valid until the next one begins. */
Table *spool_begin(Spool *spool, Table table);
void spool_add(Spool *spool, Cell cell);
void spool_add_sized(Spool *spool, Cell cell, size_t size);   /* of its text */
bool spool_end_row(Spool *spool, int64_t line, Error *error); /* drops one with nothing in it */

/* Whether all rows so far were written, and read back. */
bool spool_check(const Spool *spool, Error *error);

/* Start from {0}, or from {.next = other.next} for the row after another. */
typedef struct Row {
    int64_t line, next, room;
    int count, filled;
    Cell *cells;
    char *bytes;
} Row;

/* False at the end. One table of a spool is read at a time. */
bool table_next(const Table *table, Row *row);
void row_free(Row *row);

/* Missing beyond either end of the row. */
static inline Cell row_cell(const Row *row, int column) {
    return column >= 0 && column < row->count ? row->cells[column] : (Cell){.text = ""};
}

static inline const char *row_text(const Row *row, int column) {
    return row_cell(row, column).text;
}
