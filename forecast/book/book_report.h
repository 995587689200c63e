/* Books in a training's report, on its test dates. Positions that cannot be read cost a warning and
 * the report's "book_error", and never the training. */
#pragma once

#include "data/dataset.h"
#include "forecast/book/desk.h"

typedef struct BookReport {
    const Model *model;
    Time from;
    Positions positions;
    Desk *desk; /* NULL if there are no positions */
    Error failure;
} BookReport;

/* It must not be moved afterwards. */
void book_report_open(BookReport *books, const Model *model, const Dataset *dataset);
void book_report_take(BookReport *books, const Forecast *forecast);

/* Adds the keys of book_ledger_describe(), once all forecasts are taken. */
void book_report_describe(json_t **report, BookReport *books);
void book_report_close(BookReport *books);
