#include "forecast/calibrate/step.h"

#include <glib.h>

#define BAND 2.56 /* from the 10% quantile to the 90%, in scales */
#define MOST_OFFSET 6
#define SHIFT_SHARE 0.1

void calibration_step(float *offsets, const double *residuals, const Quantiles *quantiles,
                      double rate) {
    double gradients[MAX_JOB_QUANTILES];
    for (int q = 0; q < quantiles->count; q++) {
        gradients[q] = residuals[q] == 0 ? 0 : quantiles->levels[q] - (residuals[q] < 0);
    }
    int partner = quantiles->count - 1;
    for (int q = 0; q < quantiles->count; q++) {
        while (partner > 0 && quantiles->levels[q] + quantiles->levels[partner] > 1 + 1e-9) {
            partner--;
        }
        bool is_paired = fabs(quantiles->levels[q] + quantiles->levels[partner] - 1) < 1e-9;
        double shift = is_paired ? (gradients[q] + gradients[partner]) / 2 : 0;
        double moved = offsets[q] + rate * BAND * (gradients[q] - (1 - SHIFT_SHARE) * shift);
        offsets[q] = (float)CLAMP(moved, -MOST_OFFSET, MOST_OFFSET);
    }
}

static int64_t entry_size(const Model *model) {
    return 2 * model_outputs(model) + model->job.horizon;
}

Pending pending_create(const Model *model) {
    int horizon = model->job.horizon;
    Pending pending = {.last = -1,
                       .rows = g_new(int64_t, horizon),
                       .levels = g_new(double, horizon *entry_size(model))};
    for (int slot = 0; slot < horizon; slot++) {
        pending.rows[slot] = -1;
    }
    return pending;
}

void pending_free(Pending *pending) {
    g_free(pending->rows);
    g_free(pending->levels);
}

void pending_add(Pending *p, const Forecast *f) {
    int64_t outputs = model_outputs(f->model);
    int horizon = f->model->job.horizon;
    p->last = f->row;
    if (f->author == BY_NETWORK && panel_is_sample(f->panel, f->row)) {
        double *entry = p->levels + f->row % horizon * entry_size(f->model);
        p->rows[f->row % horizon] = f->row;
        memcpy(entry, f->levels, sizeof *entry * (size_t)outputs);
        memcpy(entry + outputs, f->rivals[MEMBER_regression], sizeof *entry * (size_t)outputs);
        memcpy(entry + 2 * outputs, f->scales, sizeof *entry * (size_t)horizon);
    }
}

/* The outcome at `row` of the forecast from `h` + 1 bars before. */
static void learn_outcome(float *offsets, const float *others, double rate, const double *entry,
                          const Forecast *now, int64_t row, int h) {
    const Quantiles *quantiles = &now->model->job.quantiles;
    int64_t outputs = model_outputs(now->model);
    int64_t origin = row - h - 1;
    double outcome = panel_outcome(now->panel, origin, h + 1, row + 1);
    bool is_floored = now->panel->bars[origin].marks & MARK_FLOORED;
    double scale = entry[2 * outputs + h];
    if (isnan(outcome)) {
        return;
    }
    for (int64_t first = (int64_t)h * quantiles->count; first < 2 * outputs; first += outputs) {
        double residuals[MAX_JOB_QUANTILES];
        for (int q = 0; q < quantiles->count; q++) {
            float offset = offsets[first + q] + (others ? others[first + q] : 0);
            double level = entry[first + q] + scale * offset;
            residuals[q] = outcome - (is_floored ? fmax(level, 0) : level);
        }
        calibration_step(offsets + first, residuals, quantiles, rate);
    }
}

void pending_learn(float *offsets, const float *others, double rate, const Pending *p,
                   const Forecast *now) {
    int horizon = now->model->job.horizon;
    if (p->last < now->symbol->first) {
        return;
    }
    for (int64_t row = p->last + 1; row <= MIN(now->row, p->last + horizon); row++) {
        if (now->panel->bars[row].marks & MARK_FROZEN) {
            continue;
        }
        int64_t slot = row % horizon;
        for (int h = 0; h < horizon && h < row; h++) {
            slot = (slot > 0 ? slot : horizon) - 1;
            if (p->rows[slot] == row - h - 1) {
                const double *entry = p->levels + slot * entry_size(now->model);
                learn_outcome(offsets, others, rate, entry, now, row, h);
            }
        }
    }
}

Forecast calibration_apply(double *levels, const Forecast *raw, const float *offsets,
                           const float *others) {
    const Job *job = &raw->model->job;
    const double *regression = raw->rivals[MEMBER_regression];
    int64_t outputs = model_outputs(raw->model);
    Forecast forecast = *raw;
    if (raw->author != BY_NETWORK) {
        return forecast;
    }
    for (int64_t h = 0, i = 0; h < job->horizon; h++) {
        for (int q = 0; q < job->quantiles.count; q++, i++) {
            int64_t k = outputs + i;
            levels[i] = raw->levels[i] + raw->scales[h] * (offsets[i] + others[i]);
            levels[k] = regression[i] + raw->scales[h] * (offsets[k] + others[k]);
        }
    }
    forecast_settle(levels, raw->panel, raw->row);
    forecast_settle(levels + outputs, raw->panel, raw->row);
    forecast.levels = levels;
    forecast.rivals[MEMBER_regression] = levels + outputs;
    return forecast;
}
