#include "forecast/predict.h"

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "data/doubt.h"
#include "forecast/tracker.h"

/* With more of the market than this behind an origin, the input `market` is out of date there. */
#define MOST_LAGGING 0.25

typedef struct Publisher {
    const Model *model;
    const Dataset *dataset;
    const PredictRequest *request;
    bool latest;
    Time market_due; /* from this time on the market is out of date */
    PublishedSink *sink;
    void *context;
} Publisher;

static bool is_asked_for(const Dataset *d, const PanelSymbol *s, const PredictRequest *request) {
    if (request->symbol_count == 0) {
        return request->from != TIME_MAX || dataset_is_active(d, s);
    }
    bool named = false;
    for (int i = 0; i < request->symbol_count; i++) {
        named |= strcmp(request->symbols[i], s->name) == 0;
    }
    return named;
}

/* The earliest time that the calibration of the asked-for symbols' last bars starts from. */
static Time start_of_latest(const Dataset *d, const Tracking *tracking,
                            const PredictRequest *request) {
    const Panel *p = &d->panel;
    Time start = TIME_MAX;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (is_asked_for(d, s, request)) {
            start = MIN(start, tracker_start(tracking, p->times[panel_last_row(s)]));
        }
    }
    return start;
}

bool predict_read(Dataset *d, const Model *model, const PredictRequest *request, Error *error) {
    const Tracking *tracking = &model->tracking;
    bool tracks = tracking->offsets && !request->baseline_only;
    Time from =
        tracks ? tracker_start(tracking, MIN(request->from, request->as_of)) : request->from;
    from = request->outcomes_from ? MIN(from, request->outcomes_from) : from;
    if (!dataset_recall(d, &model->job, &model->fit, request->as_of, from, error)) {
        return false;
    }
    Time needed =
        tracks && request->from == TIME_MAX ? start_of_latest(d, tracking, request) : from;
    if (needed >= from) {
        return true;
    }
    dataset_free(d);
    return dataset_recall(d, &model->job, &model->fit, request->as_of, needed, error);
}

static bool has_origin(const Origins *origins, const Panel *p, const char *symbol) {
    bool found = false;
    for (int64_t i = 0; i < origins->count && !found; i++) {
        found = strcmp(panel_symbol_of(p, origins->rows[i])->name, symbol) == 0;
    }
    return found;
}

bool predict_origins(Origins *origins, const Dataset *d, const PredictRequest *request,
                     Error *error) {
    const Panel *p = &d->panel;
    bool latest = request->from == TIME_MAX;
    *origins = (Origins){0};
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = latest ? panel_last_row(s) + 1 : panel_row_at(p, s, request->to + 1);
        int64_t first = latest ? end - 1 : panel_row_at(p, s, request->from);
        if (is_asked_for(d, s, request) && !origins_add(origins, first, end, error)) {
            return false;
        }
    }
    for (int i = 0; i < request->symbol_count; i++) {
        if (!has_origin(origins, p, request->symbols[i])) {
            return error_input(error, "there is no bar of %s at those times; the newest is at %s",
                               request->symbols[i], time_brief(d->newest).text);
        }
    }
    return origins->count > 0 ||
           error_input(error, "there is no bar at those times; the newest is at %s",
                       time_brief(d->newest).text);
}

static bool find_market_due(Publisher *p, Error *error) {
    const Panel *panel = &p->dataset->panel;
    double *due = NULL;
    int64_t count = 0;
    if (!MEMORY_NEW(due, panel->symbol_count, error)) {
        return false;
    }
    for (const PanelSymbol *s = panel->symbols; s < panel->symbols + panel->symbol_count; s++) {
        if (s->number >= 0 && dataset_is_active(p->dataset, s)) {
            due[count++] = (double)future_next_time(panel, s, panel_last_row(s));
        }
    }
    sort_doubles(due, count);
    p->market_due = count ? (Time)due[(int64_t)(MOST_LAGGING * (double)count)] : TIME_MAX;
    free(due);
    return true;
}

/* The gravest that holds, but for "in_sample", which goes by the step. */
static const char *status_of(const Publisher *p, const Forecast *f) {
    if (f->author != BY_NETWORK) {
        return f->author == BY_BASELINE ? "baseline" : "unavailable";
    }
    const Doubt *doubt = doubt_at(f->panel, f->symbol, f->row);
    if (doubt) {
        return doubt->status;
    }
    bool behind = p->latest &&
                  (f->times[0] <= p->dataset->newest || f->panel->times[f->row] >= p->market_due);
    return behind ? "stale" : f->symbol->number < 0 ? "new_symbol" : "ok";
}

static void give_reason(const Publisher *p, const Forecast *f) {
    const Bar *bar = &f->panel->bars[f->row];
    int needed = f->author == BY_NOBODY ? WARM_UP_BARS : p->model->job.lookback;
    const char *result = f->author == BY_NOBODY ? "no forecast" : "the baseline's forecast";
    const Doubt *doubt = doubt_at(f->panel, f->symbol, f->row);
    if (f->author == BY_NETWORK) {
        if (doubt) {
            log_warning("%s: %s, as %s", f->symbol->name, doubt->status, doubt->reason);
        }
    } else if (isnan(bar->level)) {
        log_warning("%s: %s, as its last value is missing or has no logarithm", f->symbol->name,
                    result);
    } else if (bar->age < needed && (!p->request->baseline_only || f->author == BY_NOBODY)) {
        log_warning("%s: %s, as it has %d bars since its start or a long gap, of %d needed",
                    f->symbol->name, result, bar->age, needed);
    } else if (f->author == BY_NOBODY) {
        log_warning("%s: %s, as its values are missing or absurd", f->symbol->name, result);
    } else if (!p->request->baseline_only) {
        log_warning("%s: %s, as it lacks future rows for its known inputs", f->symbol->name,
                    result);
    }
}

/* An outcome that is not among the bars can have been trained on only if they end too early. */
static bool was_trained_on(const Publisher *p, const Forecast *f, int step) {
    Time trained = p->model->seen.trained;
    return f->row + step <= panel_last_row(f->symbol)
               ? f->panel->times[f->row + step] <= trained
               : p->dataset->newest < trained && f->times[step - 1] <= trained;
}

static bool overflows(const Forecast *f) {
    const Job *job = f->panel->job;
    bool found = false;
    for (int i = 0; f->author != BY_NOBODY && i < job->horizon * job->quantiles.count; i++) {
        found |= isinf(panel_value(f->panel, f->row, f->levels[i])) != 0;
    }
    return found;
}

static void fill_step(Published *out, const Forecast *f, int h) {
    const Job *job = out->job;
    double outcome = panel_outcome(f->panel, f->row, h + 1, f->symbol->first + f->symbol->count);
    out->step = h + 1;
    out->time = time_format(f->times[h], f->panel->fit->dates_only);
    out->outcome = panel_value(f->panel, f->row, outcome);
    out->loss = out->risks ? risk_loss(job, outcome - f->panel->bars[f->row].level) : NAN;
    for (int q = 0, i = h * job->quantiles.count; q < job->quantiles.count; q++, i++) {
        out->values[q] = f->author == BY_NOBODY ? NAN : panel_value(f->panel, f->row, f->levels[i]);
        out->baseline[q] =
            f->author == BY_NOBODY ? NAN : panel_value(f->panel, f->row, f->baseline[i]);
    }
}

static bool publish(void *context, const Forecast *given, Error *error) {
    const Publisher *p = context;
    const Job *job = &p->model->job;
    Forecast f = *given;
    f.author = overflows(given) ? BY_NOBODY : given->author;
    const char *status = status_of(p, &f);
    Published out = {.symbol = f.symbol->name,
                     .origin = time_format(f.panel->times[f.row], p->model->fit.dates_only),
                     .origin_value = f.panel->bars[f.row].value,
                     .quantiles = &job->quantiles,
                     .job = job,
                     .volatility = risk_volatility(&f)};
    Risk risks[MAX_RISKS];
    risk_find(risks, &f, RISK_MODEL);
    if (p->latest) {
        give_reason(p, &f);
    }
    bool ok = !p->request->watch || p->request->watch(p->request->watcher, &f, error);
    for (int h = 0, risk_steps = 0; ok && h < job->horizon; h++) {
        bool has_risk =
            risk_steps < job->risk.steps.count && job->risk.steps.items[risk_steps] == h + 1;
        out.risks = has_risk ? risks + (int64_t)risk_steps++ * job->risk.levels.count : NULL;
        out.status = f.author == BY_NETWORK && was_trained_on(p, &f, h + 1) ? "in_sample" : status;
        fill_step(&out, &f, h);
        ok = p->sink(p->context, &out, error);
    }
    return ok;
}

static bool publish_origins(Publisher *p, Ops *ops, const Origins *origins, Error *error) {
    const Panel *panel = &p->dataset->panel;
    SharedSource source = forecaster_share(ops, p->model, panel);
    const Source *views = p->request->baseline_only ? NULL : &source.views;
    Forecaster *forecaster = forecaster_create(ops, p->model, panel, views, origins->count, error);
    if (forecaster) {
        forecaster_load(forecaster, p->model->weights);
    }
    bool ok = forecaster && (views ? tracker_run(&p->model->tracking, forecaster, panel, origins,
                                                 publish, p, error)
                                   : forecaster_run(forecaster, origins, publish, p, error));
    forecaster_destroy(forecaster);
    source_unshare(ops, &source);
    return ok;
}

bool predict_run(Ops *ops, const Model *model, const Dataset *dataset,
                 const PredictRequest *request, PublishedSink *sink, void *context, Error *error) {
    Publisher publisher = {.model = model,
                           .dataset = dataset,
                           .request = request,
                           .latest = request->from == TIME_MAX,
                           .market_due = TIME_MAX,
                           .sink = sink,
                           .context = context};
    if (fit_is_across(&model->fit) && !find_market_due(&publisher, error)) {
        return false;
    }
    if (dataset->aggregates && !publisher.latest) {
        log_warning("data.query aggregates, and is run once for the whole range, so an origin may "
                    "see later rows "
                    "unless each aggregate keeps to its own bar or earlier ones");
    }
    Origins origins = {0};
    bool ok = predict_origins(&origins, dataset, request, error) &&
              publish_origins(&publisher, ops, &origins, error);
    free(origins.rows);
    return ok;
}
