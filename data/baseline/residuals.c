#include "data/baseline/residuals.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"

enum { MOST_SAMPLES = 1 << 22, PRIOR_OUTCOMES = 10, MOST_RATIO = 10 };

/* [horizon, room], and how many each step has. */
typedef struct Samples {
    double *values;
    int64_t room, counts[MAX_HORIZON];
} Samples;

static void add_samples(Samples *samples, const Frame *frames, const Panel *p, int64_t row,
                        int64_t end) {
    for (int h = 0; h < p->job->horizon; h++) {
        double z = (panel_outcome(p, row, h + 1, end) - frames[h].center) / frames[h].scale;
        if (!isnan(z)) {
            samples->values[h * samples->room + samples->counts[h]++] = z;
        }
    }
}

/* A far tail has few outcomes, so it leans on what Student's t with five degrees of freedom has: a
 * ratio that this follows within 3% for tails from 10% to 0.1%. */
static double tail_of(const double *values, int64_t count, double quantile, double level) {
    double sum = PRIOR_OUTCOMES * (1.26 + 0.95 * pow(fmin(level, 1 - level), 0.5));
    double beyond = PRIOR_OUTCOMES;
    for (int64_t i = 0; i < count && (level < 0.5 ? quantile < 0 : quantile > 0); i++) {
        sum += values[i] / quantile > 1 ? fmin(values[i] / quantile, MOST_RATIO) : 0;
        beyond += values[i] / quantile > 1;
    }
    return sum / beyond;
}

bool residuals_quantiles(double *quantiles, double *tails, FrameFinder *find, const Panel *p,
                         Time until, Error *error) {
    const Job *job = p->job;
    int64_t rows = 0;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        rows += panel_row_at(p, s, until) - s->first;
    }
    int64_t stride = MAX(CEIL_DIV(rows * job->horizon, MOST_SAMPLES), 1);
    while (stride % 2 == 0 || stride % 3 == 0 || stride % 5 == 0 || stride % 7 == 0) {
        stride++; /* so that it does not keep meeting one hour or one weekday */
    }
    Samples samples = {.room = rows / stride + p->symbol_count + 1};
    Frame frames[MAX_HORIZON];
    if (!MEMORY_NEW(samples.values, samples.room * job->horizon, error)) {
        return false;
    }
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = s->number < 0 ? s->first : panel_row_at(p, s, until);
        for (int64_t row = s->first; row < end; row += stride) {
            if (panel_is_sample(p, row)) {
                find(frames, p, s, row);
                add_samples(&samples, frames, p, row, end);
            }
        }
    }
    for (int h = 0; h < job->horizon; h++) {
        for (int q = 0; q < job->quantiles.count; q++) {
            int i = h * job->quantiles.count + q;
            double *values = samples.values + h * samples.room;
            quantiles[i] = quantile_of(values, samples.counts[h], job->quantiles.levels[q]);
            if (tails) {
                tails[i] =
                    tail_of(values, samples.counts[h], quantiles[i], job->quantiles.levels[q]);
            }
        }
    }
    free(samples.values);
    return true;
}
