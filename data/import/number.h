/* Numbers as people write them: "$1,234.50", "1.234,5", "(12)", "29.86K", "0,41%", "N/A". */
#pragma once

#include "data/import/table.h"

typedef enum Mark { MARK_POINT, MARK_COMMA, MARK_COUNT } Mark; /* the decimal one */

/* What the text is with each decimal mark; NaN where it is no number. */
typedef struct Number {
    double values[MARK_COUNT];
} Number;

Number number_parse(const char *text);

/* Copies the text with ASCII for typographic spaces, dashes and full-width forms, if it fits. */
enum { PLAIN_BYTES = 100 };
bool number_plain_text(char plain[PLAIN_BYTES], const char *text);

/* The cell for a number as JSON and workbooks store it. It points into the text. */
Cell number_cell(GString *text);

/* NaN if it is no number. The mark matters only to text. */
double number_in(Cell cell, Mark mark);
bool number_is_in(Cell cell); /* with either mark */

/* Whether the cell is empty, or has one of the usual marks for no value. */
bool number_is_missing(Cell cell);
