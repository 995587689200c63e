#include "forecast/offsets.h"

#include "base/macros.h"
#include "base/memory.h"

#define BAND 2.56 /* from the 10% quantile to the 90%, in scales */
#define MOST_OFFSET 6

/* That a band lies too high or too low is mostly luck, which all symbols share; that it is too
 * narrow or too wide lasts. So its middle moves at only this share of the rate. */
#define SHIFT_SHARE 0.1

static int64_t entry_size(const Fit *fit) {
    return tracking_width(fit) + fit->horizon;
}

bool pending_create(Pending *p, const Fit *fit, Error *error) {
    if (!MEMORY_NEW(p->rows, fit->horizon, error) ||
        !MEMORY_NEW(p->levels, fit->horizon * entry_size(fit), error)) {
        return false;
    }
    memset(p->rows, -1, sizeof *p->rows * (size_t)fit->horizon);
    return true;
}

void pending_free(Pending *pending) {
    free(pending->rows);
    free(pending->levels);
    *pending = (Pending){0};
}

void pending_add(Pending *p, const Forecast *f) {
    const Fit *fit = f->panel->fit;
    int64_t outputs = tracking_width(fit) / 2;
    int64_t slot = f->row % fit->horizon;
    double *entry = p->levels + slot * entry_size(fit);
    if (f->author == BY_NETWORK && panel_is_sample(f->panel, f->row)) {
        p->rows[slot] = f->row;
        memcpy(entry, f->levels, sizeof *entry * (size_t)outputs);
        memcpy(entry + outputs, f->regression ? f->regression : f->baseline,
               sizeof *entry * (size_t)outputs);
        memcpy(entry + 2 * outputs, f->scales, sizeof *entry * (size_t)fit->horizon);
    }
}

/* One step's quantiles, with `residuals` as the outcome less each. An outcome on a
 * quantile, as a zero is on a floor of zero, says nothing. */
static void learn_step(float *offsets, const double *residuals, const Quantiles *quantiles,
                       double rate) {
    double pulls[MAX_JOB_QUANTILES];
    for (int q = 0; q < quantiles->count; q++) {
        pulls[q] = residuals[q] == 0 ? 0 : quantiles->levels[q] - (residuals[q] < 0);
    }
    for (int q = 0, partner = quantiles->count - 1; q < quantiles->count; q++) {
        while (partner > 0 && quantiles->levels[q] + quantiles->levels[partner] > 1 + 1e-9) {
            partner--;
        }
        bool is_paired = fabs(quantiles->levels[q] + quantiles->levels[partner] - 1) < 1e-9;
        double shift = is_paired ? (pulls[q] + pulls[partner]) / 2 : 0;
        double moved = offsets[q] + rate * BAND * (pulls[q] - (1 - SHIFT_SHARE) * shift);
        offsets[q] = (float)CLAMP(moved, -MOST_OFFSET, MOST_OFFSET);
    }
}

void offsets_learn(float *offsets, const float *others, double rate, const Pending *p,
                   const Panel *panel, int64_t row) {
    const Quantiles *quantiles = &panel->job->quantiles;
    const Fit *fit = panel->fit;
    int64_t outputs = tracking_width(fit) / 2;
    int64_t slot = row % fit->horizon;
    for (int h = 0; h < fit->horizon && h < row && !panel->bars[row].flat; h++) {
        int64_t origin = row - h - 1;
        slot = (slot ? slot : fit->horizon) - 1;
        double outcome =
            p->rows[slot] == origin ? panel_outcome(panel, origin, h + 1, row + 1) : NAN;
        const double *entry = p->levels + slot * entry_size(fit);
        double scale = entry[2 * outputs + h];
        for (int64_t first = (int64_t)h * quantiles->count; first < 2 * outputs && !isnan(outcome);
             first += outputs) {
            double residuals[MAX_JOB_QUANTILES];
            for (int q = 0; q < quantiles->count; q++) {
                double level = entry[first + q] +
                               scale * (offsets[first + q] + (others ? others[first + q] : 0));
                residuals[q] = outcome - (panel->bars[origin].floored ? fmax(level, 0) : level);
            }
            learn_step(offsets + first, residuals, quantiles, rate);
        }
    }
}

Forecast offsets_apply(double *levels, const Forecast *raw, const float *offsets,
                       const float *others) {
    const Fit *fit = raw->panel->fit;
    int64_t outputs = tracking_width(fit) / 2;
    Forecast forecast = *raw;
    if (raw->author != BY_NETWORK || !raw->regression) {
        return forecast;
    }
    for (int64_t h = 0, i = 0; h < fit->horizon; h++) {
        for (int q = 0; q < fit->quantile_count; q++, i++) {
            int64_t k = outputs + i;
            levels[i] = raw->levels[i] + raw->scales[h] * (offsets[i] + others[i]);
            levels[k] = raw->regression[i] + raw->scales[h] * (offsets[k] + others[k]);
        }
    }
    forecast_settle(levels, raw->panel, raw->row);
    forecast_settle(levels + outputs, raw->panel, raw->row);
    forecast.levels = levels;
    forecast.regression = levels + outputs;
    return forecast;
}
