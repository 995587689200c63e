/* Means over the training symbols, at each time of the grid. Each symbol counts with its latest
 * bar, unless it has since been silent for its gap limit. Start from {0}. */
#pragma once

#include "data/panel.h"

enum { MAX_MARKET_TERMS = 32 };

/* Sums are of whole grains, and so are exact in any order, wherever the reading began. */
typedef struct Market {
    int width;
    Term terms[MAX_MARKET_TERMS]; /* each symbol's own, of which it holds the means */
    int64_t *totals;              /* [grid + 1, the sums and then their count] */
    int64_t at;                   /* where the last search of the grid ended */
} Market;

/* Want each term, start, add every bar, settle, and then ask. Rows in order are fastest. */
void market_want(Market *market, const Term *term);
void market_start(Market *market, const Panel *panel);
void market_add(Market *market, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                const double *values);
void market_settle(Market *market, const Panel *panel);

int market_find(const Market *market, const Term *term); /* its place, or -1 */

/* At so many rows of one symbol; NaN where no symbol counts. */
void market_means(double *out, const Market *market, int place, const Panel *panel, int64_t first,
                  int64_t count);

void market_free(Market *market);
