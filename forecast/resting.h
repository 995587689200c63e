/* The last forecasts of symbols whose bars have stopped. Each publication gives them again, and
 * could make them again only from all the symbols' bars and states of that time. */
#pragma once

#include "forecast/forecast.h"

/* Start with the first two members set. */
typedef struct Resting {
    const Model *model;
    Time before; /* their origins are earlier than this */
    Names symbols;
    char *records; /* one for each of those */
} Resting;

/* Keeps the forecast, if its origin is early enough. */
void resting_offer(Resting *resting, const Forecast *forecast);

/* Whether it has the forecast from the symbol's last origin; and that forecast. */
bool resting_has(const Resting *resting, const Panel *panel, const PanelSymbol *symbol);
Forecast resting_forecast(const Resting *resting, const Panel *panel, const PanelSymbol *symbol);

/* The file borrows it. */
void resting_store(TensorFile *file, const Resting *resting);
bool resting_restore(Resting *resting, const TensorFile *file);

void resting_free(Resting *resting);
