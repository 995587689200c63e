#include "forecast/calibrate/conformal.h"

#include <glib.h>

#include "base/sorted.h"

enum { MOST_RESIDUALS = 1 << 23 };

typedef struct Residuals {
    const Quantiles *quantiles;
    Time until;
    int64_t count, outputs;
    float *values; /* [count, outputs]: the outcome less the forecast, standardised; or NaN */
    double *scratch;
} Residuals;

static bool collect(void *residuals, const Forecast *f, Error *error) {
    (void)error;
    Residuals *r = residuals;
    if (f->author != BY_NETWORK) {
        return true;
    }
    int64_t end = panel_row_at(f->panel, f->symbol, r->until);
    float *values = r->values + r->count++ * r->outputs;
    for (int i = 0; i < r->outputs; i++) {
        int h = i / r->quantiles->count;
        double outcome = panel_outcome(f->panel, f->row, h + 1, end);
        values[i] =
            (float)(frame_score(f->frames[h], outcome) - frame_score(f->frames[h], f->levels[i]));
    }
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

static double correction_of(const Residuals *r, int64_t output) {
    int q = (int)(output % r->quantiles->count);
    int partner = partner_of(r->quantiles, q);
    double level = r->quantiles->levels[q];
    double sign = level < 0.5 ? -1 : 1;
    int64_t count = 0;
    for (int64_t i = 0; i < r->count && level != 0.5; i++) {
        const float *own = r->values + i * r->outputs + output;
        if (!isnan(*own)) {
            double beyond = sign * *own;
            r->scratch[count++] = partner == q ? beyond : MAX(beyond, -sign * own[partner - q]);
        }
    }
    if (count == 0) {
        return 0;
    }
    double inside = partner == q ? MAX(level, 1 - level) : fabs(1 - 2 * level);
    return sign *
           quantile_of(r->scratch, count, MIN(1, inside * (double)(count + 1) / (double)count));
}

bool conformal_fit(Model *model, Forecaster *forecaster, const Origins *origins, Time until,
                   Error *error) {
    Residuals r = {
        .quantiles = &model->job.quantiles, .until = until, .outputs = model_outputs(model)};
    Origins some = origins_copy(origins);
    origins_thin(&some, MOST_RESIDUALS / r.outputs);
    r.values = g_new(float, some.count *r.outputs);
    r.scratch = g_new(double, some.count);
    memset(model->correction, 0, sizeof *model->correction * (size_t)r.outputs);
    bool ok = forecaster_run(forecaster, &some, collect, &r, error);
    for (int64_t output = 0; ok && output < r.outputs; output++) {
        model->correction[output] = correction_of(&r, output);
    }
    origins_free(&some);
    g_free(r.values);
    g_free(r.scratch);
    return ok;
}
