#include "data/averages.h"

#include "base/macros.h"
#include "data/read/bars.h"

Decay averages_half_life(double bars) {
    Decay decay = {.factor = exp2(-1 / bars), .bars = 2};
    while (decay.bars < 6 * bars && decay.bars < 512) {
        decay.bars *= 2;
    }
    return decay;
}

enum { TILE = 256 };

/* By doubling: the sum over 2n bars is that over n, plus factor^n times the same n bars earlier.
 * Tiles go from the end back, so that each reads only what has not yet changed. */
void averages_sum(double *x, int64_t count, Decay decay) {
    double tile[TILE];
    for (int n = 1; n < decay.bars; n *= 2) {
        for (int64_t end = count; end > n; end -= TILE) {
            int64_t first = MAX(end - TILE, n);
            for (int64_t i = first; i < end; i++) {
                tile[i - first] = x[i] + decay.factor * x[i - n];
            }
            memcpy(x + first, tile, sizeof *x * (size_t)(end - first));
        }
        decay.factor *= decay.factor;
    }
}

/* The weights' sum stops changing once the last hole is out of reach. */
void averages_decay(double *x, int64_t count, Decay decay, double *scratch) {
    int64_t whole_from = count;
    while (whole_from > 0 && !isnan(x[whole_from - 1])) {
        whole_from--;
    }
    int64_t changing = MIN(whole_from + decay.bars, count);
    for (int64_t i = 0; i < changing; i++) {
        scratch[i] = !isnan(x[i]);
        x[i] = isnan(x[i]) ? 0 : x[i];
    }
    averages_sum(x, count, decay);
    averages_sum(scratch, changing, decay);
    for (int64_t i = 0; i < changing; i++) {
        x[i] = scratch[i] > 0 ? x[i] / scratch[i] : NAN;
    }
    for (int64_t i = changing; i < count; i++) {
        x[i] /= scratch[changing - 1];
    }
}

double averages_mean(const double *x, int64_t at, int bars) {
    double sum = 0;
    int present = 0;
    for (int64_t i = at; i >= 0 && i > at - bars; i--) {
        sum += isnan(x[i]) ? 0 : x[i];
        present += !isnan(x[i]);
    }
    return present ? sum / present : NAN;
}

int64_t averages_carry(double *cells, int64_t count, int bars) {
    int64_t carried = 0;
    for (int64_t i = 0, last = -1; i < count; i++) {
        if (!cell_is_empty(cells[i])) {
            last = i;
        } else if (last >= 0 && i - last <= bars) {
            cells[i] = cells[last];
            carried++;
        }
    }
    return carried;
}
