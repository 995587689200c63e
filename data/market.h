/* Means over the training symbols, at each time of the grid. Each symbol counts with its latest
 * bar, unless it has since been silent for its gap limit. */
#pragma once

#include "data/panel.h"

/* Sums are of whole grains, and so are exact in any order, wherever the reading began. */
typedef struct Market {
    int width;
    int64_t *totals; /* [grid + 1, the sums and then their count] */
    int64_t at;      /* where the last search of the grid ended */
} Market;

bool market_create(Market *market, const Panel *panel, int width, Error *error);

/* Add every bar, then settle once, then ask. Each is fastest on a symbol's rows in order. */
void market_add(Market *market, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                const double *values);
void market_settle(Market *market, const Panel *panel);
void market_means(double *means, Market *market, const Panel *panel, int64_t row); /* or NaN */
