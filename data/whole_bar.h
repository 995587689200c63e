/* What a bar's open, high, low, close and volume say, in logarithms. Start from {0}. */
#pragma once

#include "data/panel.h"

/* NaN is what the table lacks, and all of a bar whose close is held back as a jump. */
typedef struct WholeBar {
    double *move;    /* from the last close, adjusted where it can be, and screened */
    double *body;    /* from the open to the close */
    double *spread;  /* from the low to the high */
    double *place;   /* of the close in that range, from -0.5 to 0.5 */
    double *volume;  /* carried over holes */
    double *scratch; /* 3 * room */
    uint8_t *marks;  /* of data/target/ticks.h */
} WholeBar;

extern const char *const whole_bar_columns[]; /* ends with NULL */

bool whole_bar_create(WholeBar *bar, int64_t room, Error *error);
void whole_bar_free(WholeBar *bar);

/* One for each bar of the series. */
void candles_fill(Candle *candles, const Bars *bars, const Series *series);

/* `count` rows of the panel, with no restart among them. */
void whole_bar_read(const WholeBar *bar, const Candle *candles, int64_t count);

/* Garman and Klass's variance from the open to the close; and that with the gap before the open. */
double whole_bar_session(const WholeBar *bar, int64_t i);
double whole_bar_variance(const WholeBar *bar, int64_t i);
