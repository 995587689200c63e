/* What a bar's open, high, low, close and volume say by themselves, in logarithms. */
#pragma once

#include <math.h>

#include "data/read/bars.h"

#define PARKINSON 0.6005612043932249 /* 1 / sqrt(4 ln 2): from a range to a deviation */

/* NaN is what the table lacks, what contradicts the rest of its bar, or what the screen rejected.
 */
typedef struct Candle {
    float move;  /* from the last close, adjusted where it can be */
    float body;  /* from the open to the close */
    float range; /* from the low to the high */
    float place; /* of the close in that range, from -0.5 to 0.5 */
    float volume;
} Candle;

extern const char *const candle_columns[]; /* ends with NULL */

/* One for each bar of the series. */
void candles_fill(Candle *candles, const Bars *bars, const Series *series);

/* From the open to the close, by Garman and Klass (1980); by Parkinson (1980) if there is no open.
 */
static inline double candle_session_variance(Candle candle) {
    double range = (double)candle.range * candle.range;
    double body = (double)candle.body * candle.body;
    return isnan(body) ? range / (4 * M_LN2) : 0.5 * range - (2 * M_LN2 - 1) * body;
}

/* That with the gap before the open. */
static inline double candle_variance(Candle candle) {
    double gap = (double)candle.move - candle.body;
    return candle_session_variance(candle) + (isnan(gap) ? 0 : gap * gap);
}
