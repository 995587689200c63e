/* What is known at an origin about the steps after it. Forecasts and scores alike come through
 * here, so a score never uses what a live forecast could not. */
#pragma once

#include "data/panel.h"

/* One for each step. */
typedef struct Future {
    Time *times;
    float *seasons;
    float *known; /* [horizon, known inputs]; those of STAGE_FORECASTER are left at zero */
} Future;

Future future_create(const Panel *panel);
void future_free(Future *future);

/* The times are those of the next rows if the table keeps future rows or has a known column, and
 * beyond those they are estimated. False if a known column is not there for every step. */
bool future_fill(const Future *future, const Panel *panel, const PanelSymbol *symbol, int64_t row);

/* The first `steps` of those times. Returns how many are from rows. */
int future_times(Time *times, int steps, const Panel *panel, const PanelSymbol *symbol,
                 int64_t row);

/* When the symbol's next origin should be there: an intraday bar when it ends, a daily one from
 * noon on its date in `zone`, and a longer one when its period is over. */
Time future_due(const Panel *panel, const PanelSymbol *symbol, const Zone *zone);
