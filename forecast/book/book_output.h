/* Books' figures as rows: the book's own, and then each holding's contribution. */
#pragma once

#include "forecast/book/figures.h"
#include "forecast/rows.h"

typedef struct BookOutput {
    Rows *rows;
    const char *const *symbols; /* the only holdings that are shown; none stands for all */
    int symbol_count;
    int fold; /* of a backtest, from 1, which gives only the books' own rows, and says more; or 0 */
} BookOutput;

/* A BookSink. */
bool book_output_add(void *output, const BookFigures *figures, Error *error);
