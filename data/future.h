/* What is known at an origin about the steps after it. Forecasts and scores alike come through
 * here, so a score never uses what a live forecast could not. */
#pragma once

#include "data/baseline/frames.h"

/* One for each step. */
typedef struct Future {
    Time *times;
    Frame *frames; /* the baseline's */
    float *known;  /* [horizon, known inputs] */
} Future;

/* The times are those of the next rows if a column is known, and otherwise estimated. False if a
 * column is known but too few rows that hold it follow: then only `known` is of no use. */
bool future_fill(const Future *future, const Panel *panel, const PanelSymbol *symbol, int64_t row);

/* When the symbol's next bar after `row` is due. */
Time future_next_time(const Panel *panel, const PanelSymbol *symbol, int64_t row);
