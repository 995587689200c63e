#include "forecast/published.h"

#include "forecast/risk/risk.h"

/* An outcome that is not among the bars can have been trained on only if they end too early. */
static bool was_trained_on(const Forecast *f, int step) {
    const Panel *panel = f->panel;
    Time trained = model_trained_through(f->model, panel->times[f->row]);
    if (f->row + step <= panel_last_row(f->symbol)) {
        return panel->times[f->row + step] <= trained;
    }
    return panel->grid[panel->grid_count - 1] < trained && f->times[step - 1] <= trained;
}

Status published_status(const Forecast *f, int step) {
    return f->author == BY_NETWORK && was_trained_on(f, step) ? STATUS_IN_SAMPLE : f->status;
}

static void fill_step(Published *out, const Forecast *f, int h) {
    const Panel *panel = f->panel;
    int quantiles = out->quantiles->count;
    int64_t end = f->symbol->first + f->symbol->count;
    out->step = h + 1;
    out->status = status_name(published_status(f, h + 1));
    out->time = time_format(f->times[h], panel->fit->dates_only);
    out->outcome = panel_value(panel, f->row, panel_outcome(panel, f->row, h + 1, end));
    out->loss = out->risks ? risk_outcome(f, h + 1) : NAN;
    for (int q = 0; q < quantiles; q++) {
        out->values[q] = out->baseline[q] = NAN;
        if (f->author != BY_NOBODY) {
            out->values[q] = panel_value(panel, f->row, f->levels[h * quantiles + q]);
            out->baseline[q] = panel_value(panel, f->row, forecast_baseline(f)[h * quantiles + q]);
        }
    }
}

bool publisher_add(void *publisher, const Forecast *f, Error *error) {
    const Publisher *p = publisher;
    const Job *job = &f->model->job;
    Published out = {.symbol = f->symbol->name,
                     .origin = time_format(f->panel->times[f->row], f->panel->fit->dates_only),
                     .origin_value = panel_shown(f->panel, f->row),
                     .quantiles = &job->quantiles,
                     .job = job,
                     .volatility = risk_volatility(f)};
    Risk risks[MAX_RISKS];
    int64_t risk_steps = 0;
    risk_find(risks, f, NULL);
    for (int h = 0; h < job->horizon; h++) {
        out.risks = NULL;
        if (risk_steps < job->risk.steps.count && job->risk.steps.items[risk_steps] == h + 1) {
            out.risks = risks + risk_steps++ * job->risk.levels.count;
        }
        fill_step(&out, f, h);
        if (!p->sink(p->context, &out, error)) {
            return false;
        }
    }
    return true;
}
