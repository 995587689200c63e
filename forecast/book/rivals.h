/* What a risk desk would use for a book: each works on what today's holdings would have made on the
 * last 250 dates, and reaches later steps by the square root of time. */
#pragma once

#include "forecast/book/figures.h"

typedef struct BookRival {
    const char *name;
    Risk (*one_step)(const double *recent, double level);
} BookRival;

enum { BOOK_RIVAL_COUNT = 2 };

extern const BookRival book_rivals[BOOK_RIVAL_COUNT];

/* [steps, levels]; NaN if there are too few dates. */
void book_rival_find(Risk *risks, const BookRival *rival, const BookFigures *figures);
