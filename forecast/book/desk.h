/* Books' figures, from their positions and the forecasts of the symbols that they hold. A book's
 * figures at an origin rest on no later bar or position, and on no other book.
 *
 * A book has an origin wherever one of its holdings has, and where its positions change. A holding
 * whose market is shut takes its forecast from its bar before. A book with a holding that has no
 * forecast is unavailable, and a warning says why. */
#pragma once

#include "forecast/book/figures.h"
#include "forecast/book/positions.h"

typedef struct Desk Desk;

/* It borrows all three. The panel reaches back to desk_history(). */
Desk *desk_create(const Model *model, const Panel *panel, const Positions *positions);
void desk_destroy(Desk *desk);

/* The time from which origins from `from` on need the bars. */
Time desk_history(const Model *model, const Positions *positions, Time from);

/* Keeps a forecast if some book holds the symbol. Each symbol's origins come in order. */
void desk_take(Desk *desk, const Forecast *forecast);

/* By origin and then by book, once all forecasts are taken. */
bool desk_range(Desk *desk, Time from, Time to, BookSink *sink, void *context, Error *error);

/* Each book's last origin, from the forecasts of the symbols' last bars. */
bool desk_latest(Desk *desk, BookSink *sink, void *context, Error *error);
