#include "forecast/book/rivals.h"

#include "base/sorted.h"
#include "forecast/book/aggregate.h"

static double normal_density(double z) {
    return exp(-z * z / 2) / sqrt(2 * M_PI);
}

/* Newton's method, which from zero nears the root from one side. */
static double normal_quantile(double level) {
    enum { ITERATIONS = 24 };
    double z = 0;
    for (int i = 0; i < ITERATIONS; i++) {
        z += (erfc(z / M_SQRT2) / 2 - (1 - level)) / normal_density(z);
    }
    return z;
}

/* J. P. Morgan (1996): normal profits, with an exponentially weighted deviation. */
static Risk riskmetrics(const double *recent, double level) {
    double deviation = aggregate_recent_deviation(recent);
    double z = normal_quantile(level);
    return (Risk){.var = deviation * z, .es = deviation * normal_density(z) / (1 - level)};
}

/* The loss of rank level * (count + 1), and the mean of those from there up. */
static Risk historical(const double *recent, double level) {
    double losses[RECENT_DATES];
    for (int i = 0; i < RECENT_DATES; i++) {
        losses[i] = -recent[i];
    }
    double rank = CLAMP(level * (RECENT_DATES + 1), 1, RECENT_DATES);
    double var = quantile_of(losses, RECENT_DATES, (rank - 1) / (RECENT_DATES - 1));
    double sum = 0;
    int beyond = 0;
    for (int i = 0; i < RECENT_DATES; i++) {
        if (losses[i] >= var) {
            sum += losses[i];
            beyond++;
        }
    }
    return (Risk){.var = var, .es = sum / beyond};
}

const BookRival book_rivals[BOOK_RIVAL_COUNT] = {
    {.name = "RiskMetrics", .one_step = riskmetrics},
    {.name = "historical", .one_step = historical},
};

void book_rival_find(Risk *risks, const BookRival *rival, const BookFigures *f) {
    const Quantiles *levels = &f->job->risk.levels;
    for (int level = 0; level < levels->count; level++) {
        Risk one = {.var = NAN, .es = NAN};
        if (f->recent_count == RECENT_DATES) {
            one = rival->one_step(f->recent, levels->levels[level]);
        }
        for (int s = 0; s < f->job->risk.steps.count; s++) {
            double growth = sqrt(f->job->risk.steps.items[s]);
            risks[s * levels->count + level] =
                (Risk){.var = growth * one.var, .es = growth * one.es};
        }
    }
}
