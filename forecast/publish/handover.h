/* What tftd's workers hand it. The daemon never reads the market's database itself. */
#pragma once

#include "forecast/book/books.h"

/* The outcomes that one process has handed over, by their hashes. Start from {0}. tftd replaces a
 * worker whose file it fails to store. */
typedef struct Handed {
    GHashTable *stored, *last;
    Time newest; /* the bar of the last handover */
} Handed;

void handed_free(Handed *handed);

/* Forecasts, and writes a SQLite file with these tables:
 *   forecasts  from each active symbol's last bar;
 *   risk       VaR and ES from the same bars, if the job has `risk`;
 *   book_risk  those of its books, and of their holdings;
 *   outcomes   what followed the origins from a little before `since` on, in the units of scoring,
 *              but for those that are in `handed`, which may be NULL;
 *   history    each symbol's last bars, on the basis of its last, as JSON: [[time, value], ...];
 *   about      the target, the newest bar's time and when the next is due, a fingerprint of
 *              the forecasts and books, what they were made from, and why the positions could not
 *              be read, if so. */
bool handover_write(const char *path, Books *books, Time since, Handed *handed, Error *error);
