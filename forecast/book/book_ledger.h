/* Books' VaR and ES against what the holdings of each day went on to lose, with the tests that a
 * symbol gets, beside a desk's usual methods. Start from {0}. */
#pragma once

#include <glib.h>

#include "forecast/book/figures.h"

typedef struct BookLedger {
    GTree *pages; /* by name */
} BookLedger;

/* A BookSink. Each book's origins come in order. */
bool book_ledger_add(void *ledger, const BookFigures *figures, Error *error);

/* Adds "books", "book_rivals", "book_latest" and "book_charts" to a report: see docs/risk.md. */
void book_ledger_describe(json_t **report, const BookLedger *ledger, const Job *job);
void book_ledger_free(BookLedger *ledger);
