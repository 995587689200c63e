#include "data/target/squares.h"

#define GRAIN 0x1p-52
#define MOST_SQUARE 4.0

void squares_fill(const Stretch *s) {
    uint64_t *sums = s->panel->squares + (s->bars - s->panel->bars);
    for (int64_t i = 0; i < s->count; i++) {
        double move = s->change[i] * exp(s->fit->profile[s->bars[i].slot]);
        double square = isnan(move) ? 0 : fmin(move * move, MOST_SQUARE);
        sums[i] = (i ? sums[i - 1] : 0) + (uint64_t)(square / GRAIN);
    }
}

double squares_volatility(const Panel *panel, int64_t row, int bars) {
    double sum = (double)(panel->squares[row] - panel->squares[row - bars]) * GRAIN;
    return sqrt(panel->fit->rhythm.per_year * sum / bars);
}
