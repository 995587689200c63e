#include "forecast/forecast.h"

#include "base/sorted.h"
#include "forecast/members/regression/regression.h"

enum { LEAST_HORIZONS = 30, LEAST_EXCEPTIONS = 5, RECENT_BARS = 22 };

#define MEDIAN_SIZE_OF_NORMAL 0.6745
#define FAR_BELOW 0.45

void forecast_settle(double *levels, const Panel *panel, int64_t row) {
    int quantiles = panel->job->quantiles.count;
    bool is_floored = panel->bars[row].marks & MARK_FLOORED;
    for (int h = 0; h < panel->job->horizon; h++, levels += quantiles) {
        for (int q = 0; q < quantiles; q++) { /* by insertion, as they seldom cross */
            double level = is_floored && levels[q] < 0 ? 0 : levels[q];
            int at = q;
            for (; at > 0 && levels[at - 1] > level; at--) {
                levels[at] = levels[at - 1];
            }
            levels[at] = level;
        }
    }
}

static bool has_few_windows(const Model *model) {
    double windows = (double)regression_of(model->members)->windows;
    const Quantiles *levels = &model->job.risk.levels;
    if (levels->count > 0 && windows * (1 - levels->levels[levels->count - 1]) < LEAST_EXCEPTIONS) {
        return true;
    }
    int overlap =
        model->job.origins.count > 0 && !model->fit.trains_on_every_bar ? 1 : model->job.horizon;
    return windows < LEAST_HORIZONS * overlap;
}

/* A regression that does not know what turbulence it was fitted on may be extrapolating. It is if
 * its scale is far below both the baseline's and what the median recent move shows. */
static bool has_stale_scale(const Forecast *f) {
    const Members *members = f->model->members;
    const Bar *bar = &f->panel->bars[f->row];
    if (!isnan(regression_of(members)->familiar) || regression_has_center(f->panel->fit) ||
        f->factor > 1.2 * FAR_BELOW) {
        return false;
    }
    double sizes[RECENT_BARS];
    int count = 0;
    for (int back = 0; back < MIN(RECENT_BARS, bar->age); back++) {
        if (!isnan(bar[-back].change)) {
            sizes[count++] = fabsf(bar[-back].change) * expf(-bar[-back].season);
        }
    }
    double recent = quantile_of(sizes, count, 0.5) / MEDIAN_SIZE_OF_NORMAL;
    return f->factor * panel_unit(f->panel, f->row) < FAR_BELOW * recent;
}

Doubt forecast_doubt(const Forecast *f) {
    if (f->author != BY_NETWORK) {
        return (Doubt){.status = f->author == BY_BASELINE ? STATUS_BASELINE : STATUS_UNAVAILABLE};
    }
    Doubt doubt = doubt_at(f->panel, f->symbol, f->row);
    if (doubt.status < STATUS_RETRAIN && has_stale_scale(f)) {
        return (Doubt){STATUS_RETRAIN, "its band is far narrower than its recent moves"};
    }
    if (doubt.status < STATUS_SHORT_HISTORY && has_few_windows(f->model)) {
        return (Doubt){STATUS_SHORT_HISTORY,
                       "the training dates hold too few windows for an honest band"};
    }
    return doubt;
}
