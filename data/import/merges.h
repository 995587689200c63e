/* A sheet's merged cells, as pandas writes repeated symbols and fields. Only the first of each
 * holds the text, which stands for them all. Start from {0}. */
#pragma once

#include "base/json.h"

typedef struct Merges {
    json_t *ends;   /* [row, column] of each, by its first cell */
    json_t *across; /* by row: how many go along it */
    json_t *held;   /* by column: [text, last row] */
} Merges;

/* A reference such as "B2". Returns its column, from 1, or 0; the row follows in `*rest`. */
int64_t merges_column(const char **rest, const char *place);

/* Note every range, such as "B1:F1", before the cells come. */
void merges_note(Merges *merges, const char *range);

/* A cell's text, given its own. Cells come in order; columns count from 0. */
const char *merges_text(Merges *merges, int64_t row, int64_t column, const char *own);

/* The columns that merged cells may reach. */
int64_t merges_width(const Merges *merges);
void merges_free(Merges *merges);
