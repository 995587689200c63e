/* Running figures of one series. Each depends on a fixed number of earlier values and is computed
 * in the same order wherever the series starts, so a forecast that reads only recent bars equals,
 * bit for bit, one that read them all. NaN is a missing value. */
#pragma once

#include <stdint.h>

typedef struct Decay {
    double factor;
    int bars; /* a power of two */
} Decay;

#define FAST_DECAY ((Decay){0.94, 128})
#define SLOW_DECAY ((Decay){0.9945139356168285, 512}) /* a half-life of 126 bars */

/* Cut off where little weight is left, and at 512 bars in any case. */
Decay averages_half_life(double bars);

/* x becomes its sum with each earlier value, times the factor for each bar since. None is NaN. */
void averages_sum(double *x, int64_t count, Decay decay);

/* x becomes its exponentially weighted mean. `scratch` has room for `count`. */
void averages_decay(double *x, int64_t count, Decay decay, double *scratch);

/* The mean of x[at] and the `bars` - 1 before it. */
double averages_mean(const double *x, int64_t at, int bars);

/* Fills each empty cell from the last of the `bars` before it that was not. Returns how many. */
int64_t averages_carry(double *cells, int64_t count, int bars);
