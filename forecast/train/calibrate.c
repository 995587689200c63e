#include "forecast/train/calibrate.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "forecast/score/score.h"

enum { MOST_RESIDUALS = 1 << 23, LEAST_WINDOWS = 100, BOTH_HALVES = 2 };

typedef struct Residuals {
    const Job *job;
    Time middle, until;
    int64_t count, outputs;
    float *values; /* [count, outputs]: the outcome less the forecast, standardised; or NaN */
    float *scales; /* [count, horizon]: from a standardised loss to a scored one */
    uint8_t *halves;
    double *scratch;
} Residuals;

static bool collect(void *context, const Forecast *f, Error *error) {
    (void)error;
    Residuals *r = context;
    int quantiles = r->job->quantiles.count;
    int64_t end = panel_row_at(f->panel, f->symbol, r->until);
    if (f->author != BY_NETWORK) {
        return true;
    }
    for (int h = 0; h < r->job->horizon; h++) {
        double outcome = panel_outcome(f->panel, f->row, h + 1, end);
        for (int i = h * quantiles; i < (h + 1) * quantiles; i++) {
            r->values[r->count * r->outputs + i] =
                (float)((outcome - f->levels[i]) / f->frames[h].scale);
        }
        r->scales[r->count * r->job->horizon + h] =
            (float)(f->frames[h].scale / score_unit(f->panel, f->symbol, f->row));
    }
    r->halves[r->count++] = f->panel->times[f->row] >= r->middle;
    return true;
}

/* The quantile whose level is one less this one's; itself if there is none, or it is the median. */
static int partner_of(const Quantiles *quantiles, int q) {
    for (int other = 0; other < quantiles->count; other++) {
        if (fabs(quantiles->levels[other] + quantiles->levels[q] - 1) < 1e-9) {
            return other;
        }
    }
    return q;
}

static double correction_of(const Residuals *r, int64_t output, int half) {
    const Quantiles *quantiles = &r->job->quantiles;
    int q = (int)(output % quantiles->count);
    int partner = partner_of(quantiles, q);
    double level = quantiles->levels[q];
    double sign = level < 0.5 ? -1 : 1;
    int64_t count = 0;
    for (int64_t i = 0; i < r->count && level != 0.5; i++) {
        const float *own = r->values + i * r->outputs + output;
        if ((half == BOTH_HALVES || r->halves[i] == half) && !isnan(*own)) {
            double beyond = sign * *own;
            r->scratch[count++] = partner == q ? beyond : MAX(beyond, -sign * own[partner - q]);
        }
    }
    double inside = partner == q ? MAX(level, 1 - level) : fabs(1 - 2 * level);
    double rank = MIN(1, inside * (double)(count + 1) / (double)MAX(count, 1));
    return count ? sign * quantile_of(r->scratch, count, rank) : 0;
}

/* How much a correction from one half lowers the loss on the other. */
static double gain_from(const Residuals *r, int half) {
    const Quantiles *quantiles = &r->job->quantiles;
    double gain = 0;
    for (int64_t output = 0; output < r->outputs; output++) {
        double correction = correction_of(r, output, half);
        double level = quantiles->levels[output % quantiles->count];
        for (int64_t i = 0; i < r->count; i++) {
            double residual = r->values[i * r->outputs + output];
            if (r->halves[i] != half && !isnan(residual)) {
                gain += (pinball(0, residual, level) - pinball(correction, residual, level)) *
                        r->scales[i * r->job->horizon + output / quantiles->count];
            }
        }
    }
    return gain;
}

static bool gather(Residuals *r, Forecaster *forecaster, const Origins *all, Error *error) {
    Origins some = {.count = all->count};
    bool ok = MEMORY_NEW(some.rows, all->count, error);
    if (ok) {
        memcpy(some.rows, all->rows, sizeof *some.rows * (size_t)all->count);
        origins_thin(&some, MOST_RESIDUALS / r->outputs);
    }
    ok = ok && MEMORY_NEW(r->values, some.count * r->outputs, error) &&
         MEMORY_NEW(r->scales, some.count * r->job->horizon, error) &&
         MEMORY_NEW(r->halves, some.count, error) && MEMORY_NEW(r->scratch, some.count, error) &&
         forecaster_run(forecaster, &some, collect, r, error);
    free(some.rows);
    return ok;
}

bool calibrate(bool *applied, Model *model, Forecaster *forecaster, const Origins *origins,
               Split split, Error *error) {
    const Job *job = &model->job;
    Residuals r = {job, split.validation + (split.test - split.validation) / 2, split.test,
                   .outputs = (int64_t)job->horizon * job->quantiles.count};
    memset(model->correction, 0, sizeof *model->correction * (size_t)r.outputs);
    bool ok = job->training.calibrate == CALIBRATE_NEVER ||
              job->training.calibrate == CALIBRATE_AUTO || gather(&r, forecaster, origins, error);
    *applied = ok && (job->training.calibrate == CALIBRATE_ALWAYS ||
                      (r.count >= LEAST_WINDOWS && gain_from(&r, 0) > 0 && gain_from(&r, 1) > 0));
    for (int64_t output = 0; *applied && output < r.outputs; output++) {
        model->correction[output] = correction_of(&r, output, BOTH_HALVES);
    }
    free(r.values);
    free(r.scales);
    free(r.halves);
    free(r.scratch);
    return ok;
}
