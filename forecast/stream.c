#include "forecast/stream.h"

#include "base/log.h"
#include "data/lateness.h"
#include "forecast/calibrate/online.h"
#include "forecast/members/regression/apply.h"

static bool is_latest(const Stream *s) {
    return s->request.from == TIME_MAX;
}

static bool is_asked_for(const Stream *s, const PanelSymbol *symbol) {
    if (s->request.symbol_count == 0) {
        return !is_latest(s) || dataset_is_active(&s->data, symbol);
    }
    for (int i = 0; i < s->request.symbol_count; i++) {
        if (strcmp(s->request.symbols[i], symbol->name) == 0) {
            return true;
        }
    }
    return false;
}

Time stream_start(const Model *model, Time origin) {
    return regression_start(model->members->regression, online_start(&model->calibration, origin));
}

/* The first origin that is forecast on the way to this one. */
static Time first_seen(const Stream *s, Time origin) {
    Time first = s->request.baseline_only ? origin : online_start(&s->model->calibration, origin);
    return s->request.history_from ? MIN(first, s->request.history_from) : first;
}

static bool rests(const Stream *s, const PanelSymbol *symbol) {
    const Resting *resting = s->request.shortcuts.resting;
    return resting && resting_has(resting, &s->data.panel, symbol);
}

static bool read_from(Stream *s, Time seen_from, bool lets_rest, Error *error) {
    const Model *model = s->model;
    const Shortcuts *shortcuts = &s->request.shortcuts;
    Recall recall = {.as_of = s->request.as_of,
                     .from = regression_start(model->members->regression, seen_from),
                     .seen_from = seen_from,
                     .learns_at = regression_due(model->members->regression, &model->fit),
                     .history = model_history(model),
                     .lets_rest = lets_rest,
                     .keeps_rows = shortcuts->keeps_rows,
                     .timetable = shortcuts->timetable,
                     .memory = shortcuts->rows};
    if (!is_latest(s) &&
        recall.as_of != AS_OF_NOW) { /* the last origin may be made of later bars */
        recall.as_of += 2 * (Time)model->job.data.resample;
    }
    return recall_panel(&s->data, &model->job, &model->fit, recall, error);
}

/* A symbol's last origin may turn out to lie before all that the model has stored. */
static Time first_seen_by_latest(const Stream *s, Time from) {
    const Panel *p = &s->data.panel;
    for (const PanelSymbol *symbol = p->symbols; symbol < p->symbols + p->symbol_count; symbol++) {
        int64_t last = origins_last(p, symbol, symbol->first + symbol->count);
        if (last >= 0 && is_asked_for(s, symbol) && !rests(s, symbol) &&
            (symbol->is_idle || p->times[last] < s->model->calibration.through)) {
            from = MIN(from, first_seen(s, p->times[last]));
        }
    }
    return from;
}

bool stream_open(Stream *s, Ops *ops, const Model *model, const StreamRequest *request,
                 Error *error) {
    *s = (Stream){.ops = ops, .model = model, .request = *request};
    s->data.threads = ops_info(ops)->device == DEVICE_CPU ? ops_info(ops)->streams : 1;
    Time from = first_seen(s, MIN(request->from, request->as_of));
    if (!read_from(s, from, request->shortcuts.resting != NULL, error)) {
        return false;
    }
    Time needed = is_latest(s) ? first_seen_by_latest(s, from) : from;
    if (needed < from) {
        dataset_clear(&s->data);
        if (!read_from(s, needed, false, error)) {
            return false;
        }
    }
    model_update(model, &s->data.panel);
    return true;
}

void stream_close(Stream *stream) {
    dataset_free(&stream->data);
}

static bool has_origin(const Origins *origins, const Panel *p, const char *name) {
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (strcmp(s->name, name) == 0) {
            return origins_before(origins, s->first) < origins_before(origins, s->first + s->count);
        }
    }
    return false;
}

bool stream_origins(Origins *origins, const Stream *s, Error *error) {
    const Panel *p = &s->data.panel;
    const StreamRequest *request = &s->request;
    *origins = (Origins){0};
    for (const PanelSymbol *symbol = p->symbols; symbol < p->symbols + p->symbol_count; symbol++) {
        int64_t last = origins_last(p, symbol, symbol->first + symbol->count);
        if (last < 0 || !is_asked_for(s, symbol) || rests(s, symbol)) {
            continue;
        }
        if (is_latest(s)) {
            origins_append(origins, last);
        } else {
            origins_add(origins, p, panel_row_at(p, symbol, request->from),
                        panel_row_at(p, symbol, request->to + 1));
        }
    }
    for (int i = 0; i < request->symbol_count; i++) {
        if (!has_origin(origins, p, request->symbols[i])) {
            return error_input(error, "there is no bar of %s at those times; the newest is at %s",
                               request->symbols[i], time_brief(s->data.newest).text);
        }
    }
    return origins->count > 0 ||
           error_input(error, "there is no bar at those times; the newest is at %s",
                       time_brief(s->data.newest).text);
}

typedef struct Delivery {
    const Stream *stream;
    Time market_due;         /* from this time on the market is out of date */
    const PanelSymbol *next; /* the first that may rest, and has not had its turn */
    ForecastSink *sink;
    void *context;
} Delivery;

static void explain_fallback(const Stream *s, const Forecast *f) {
    const Bar *bar = &f->panel->bars[f->row];
    bool is_nobodys = f->author == BY_NOBODY;
    int needed = is_nobodys ? WARM_UP_BARS : s->model->job.lookback;
    const char *result = is_nobodys ? "no forecast" : "the baseline's forecast";
    const char *name = f->symbol->name;
    if (!is_nobodys && s->request.baseline_only) {
        return;
    }
    if (isnan(bar->level)) {
        log_warning("%s: %s, as its last value is missing or has no logarithm", name, result);
    } else if (bar->age < needed) {
        log_warning("%s: %s, as it has %d bars since its start or a long gap, of %d needed", name,
                    result, bar->age, needed);
    } else if (is_nobodys) {
        log_warning("%s: %s, as its values are missing, frozen or absurd", name, result);
    } else {
        log_warning("%s: %s, as it lacks future rows for its known inputs, that follow its last "
                    "bar with no gap",
                    name, result);
    }
}

static bool overflows(const Forecast *f) {
    int quantiles = f->model->job.quantiles.count;
    for (int h = 1; h <= f->model->job.horizon; h++) {
        if (isinf(panel_value(f->panel, f->row, f->levels[h * quantiles - 1]))) {
            return true;
        }
    }
    return false;
}

static bool deliver_one(const Delivery *d, const Forecast *given, Error *error) {
    const Stream *s = d->stream;
    Forecast f = *given;
    if (s->next_resting) {
        resting_offer(s->next_resting, given);
    }
    if (f.author != BY_NOBODY && overflows(&f)) {
        f.author = BY_NOBODY;
    }
    Doubt doubt = forecast_doubt(&f);
    f.status = doubt.status;
    if (is_latest(s)) {
        if (lateness_due(f.panel, f.symbol) <= s->data.newest ||
            f.panel->times[f.row] >= d->market_due) {
            f.status = MAX(f.status, STATUS_STALE);
        }
        if (f.author != BY_NETWORK) {
            explain_fallback(s, &f);
        } else if (doubt.reason) {
            log_warning("%s: %s, as %s", f.symbol->name, status_name(doubt.status), doubt.reason);
        }
    }
    return d->sink(d->context, &f, error);
}

static bool deliver_resting(Delivery *d, const PanelSymbol *end, Error *error) {
    const Stream *s = d->stream;
    for (; d->next < end; d->next++) {
        if (!rests(s, d->next) || !is_asked_for(s, d->next)) {
            continue;
        }
        Forecast f = resting_forecast(s->request.shortcuts.resting, &s->data.panel, d->next);
        if (!deliver_one(d, &f, error)) {
            return false;
        }
    }
    return true;
}

static bool deliver(void *delivery, const Forecast *f, Error *error) {
    return deliver_resting(delivery, f->symbol, error) && deliver_one(delivery, f, error);
}

static bool forecast_origins(Delivery *d, const Origins *origins, Error *error) {
    const Stream *s = d->stream;
    const Panel *panel = &s->data.panel;
    SharedSource source = forecaster_share(s->ops, s->model, panel);
    const Source *views = s->request.baseline_only ? NULL : &source.views;
    Forecaster *forecaster =
        forecaster_create(s->ops, s->model, panel, views, MAX(origins->count, 64), error);
    bool ok = forecaster != NULL;
    if (ok && views) {
        forecaster_use_memo(forecaster, s->request.shortcuts.outputs);
        ok = online_run(s->next_calibration, s->model, forecaster, panel, origins, deliver, d,
                        error);
    } else if (ok) {
        ok = forecaster_run(forecaster, origins, deliver, d, error);
    }
    forecaster_destroy(forecaster);
    source_unshare(s->ops, &source);
    return ok;
}

bool stream_forecast(const Stream *s, ForecastSink *sink, void *context, Error *error) {
    const Panel *p = &s->data.panel;
    Delivery delivery = {
        .stream = s, .market_due = TIME_MAX, .next = p->symbols, .sink = sink, .context = context};
    if (is_latest(s) && fit_has_market(&s->model->fit)) {
        delivery.market_due = lateness_of_market(&s->data);
    }
    Origins origins = {0};
    bool ok = stream_origins(&origins, s, error) && forecast_origins(&delivery, &origins, error);
    origins_free(&origins);
    return ok && deliver_resting(&delivery, p->symbols + p->symbol_count, error);
}
