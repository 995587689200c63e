/* A stream of forecasts, with the positions and the history that its books need. Start from {0};
 * close it whether or not it opens. */
#pragma once

#include "forecast/book/desk.h"
#include "forecast/stream.h"

typedef struct Books {
    Stream stream; /* over a range it starts early, for holdings whose markets are shut at first */
    Time from, to; /* as they were asked for */
    Positions positions;
    Desk *desk;    /* NULL if there are no positions, or they cannot be read */
    Error failure; /* of the positions, which does not stop the symbols' forecasts */
} Books;

/* The positions are those of `file`, or if that is NULL of the job's table, if it has one. */
bool books_open(Books *books, Ops *ops, const Model *model, const StreamRequest *request,
                const char *file, Error *error);

/* Calls `sink`, unless it is NULL, for each of the forecasts that were asked for. */
bool books_forecast(Books *books, ForecastSink *sink, void *context, Error *error);

/* After books_forecast(). */
bool books_report(Books *books, BookSink *sink, void *context, Error *error);

/* False, with its error, if the positions could not be read. */
bool books_check(const Books *books, Error *error);

void books_close(Books *books);
