#include "forecast/book/tail.h"

#include "base/macros.h"

#define KERNEL_WIDTH 1.5 /* in standard errors of the rank */

static double half_width(double rank) {
    return fmax(KERNEL_WIDTH * sqrt(rank), 1);
}

/* By insertion, as few of the profits get in. */
static void find_worst(TailWeights *t, const double *profits, const int *dates, int count) {
    double worst[SCENARIOS] = {0};
    for (int i = 0; i < count; i++) {
        if (i >= t->count && profits[i] >= worst[t->count - 1]) {
            continue;
        }
        int at = MIN(i, t->count - 1);
        for (; at > 0 && worst[at - 1] > profits[i]; at--) {
            worst[at] = worst[at - 1];
            t->dates[at] = t->dates[at - 1];
        }
        worst[at] = profits[i];
        t->dates[at] = dates[i];
    }
}

static void weigh(Risk *weights, int kept, int count, double chance) {
    double rank = chance * (count + 1);
    double width = half_width(rank);
    Risk sum = {0};
    for (int i = 0; i < kept; i++) {
        weights[i].var = MAX(1 - fabs(i + 1 - rank) / width, 0);
        weights[i].es = CLAMP(chance * count - i, 0, 1);
        sum.var += weights[i].var;
        sum.es += weights[i].es;
    }
    for (int i = 0; i < kept; i++) {
        weights[i].var /= sum.var;
        weights[i].es /= sum.es;
    }
}

void tail_find(TailWeights *t, const double *profits, const int *dates, int count,
               const Quantiles *levels) {
    double furthest = (1 - levels->levels[0]) * (count + 1);
    t->count = MAX(MIN((int)(furthest + half_width(furthest)), count), 1);
    find_worst(t, profits, dates, count);
    for (int level = 0; level < levels->count; level++) {
        weigh(t->weights[level], t->count, count, 1 - levels->levels[level]);
    }
}

Risk tail_means(const TailWeights *t, int level, const float *series) {
    Risk means = {0};
    for (int i = 0; i < t->count; i++) {
        means.var += t->weights[level][i].var * series[t->dates[i]];
        means.es += t->weights[level][i].es * series[t->dates[i]];
    }
    return means;
}
