/* Means over the training symbols, at each time of the grid. Each symbol counts with its latest
 * bar, unless it has since been silent for its gap limit. Start from {0}. */
#pragma once

#include "data/panel.h"

enum { MAX_MARKET_TERMS = 32 };

/* Sums are of whole grains, and so are exact in any order, wherever the reading began. */
typedef struct Market {
    int width;
    Term terms[MAX_MARKET_TERMS]; /* each symbol's own, of which it holds the means */
    int64_t *totals;              /* [each term's sums and then their count, grid + 1] */
} Market;

/* The places of the grid at which a bar counts. */
typedef struct Stay {
    int32_t first, end;
} Stay;

/* For so many rows of one symbol. */
void market_stays(Stay *stays, const Panel *panel, const PanelSymbol *symbol, int64_t first,
                  int64_t count);

/* Want each term, start, count every bar and add its values, settle, and then ask. */
void market_want(Market *market, const Term *term);
void market_start(Market *market, const Panel *panel);
void market_count(Market *market, const Panel *panel, const Stay *stays, int64_t count);
void market_add(Market *market, const Panel *panel, int place, const Stay *stays,
                const double *values, int64_t count);
void market_settle(Market *market, const Panel *panel);

int market_find(const Market *market, const Term *term); /* its place, or -1 */

/* At so many rows of one symbol; NaN where no symbol counts. */
void market_means(double *out, const Market *market, int place, const Panel *panel, int64_t first,
                  int64_t count);

void market_free(Market *market);
