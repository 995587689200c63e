#include "forecast/forecaster.h"

#include "base/macros.h"
#include "base/memory.h"
#include "data/anchor/garch.h"
#include "model/predictor.h"

enum { MOST_REMEMBERED = 1 << 24 };

/* It works through the origins in chunks of one batch. */
struct Forecaster {
    Ops *ops;
    const Model *model;
    const Panel *panel;
    Predictor *predictor; /* NULL for the baseline alone */
    int64_t chunk, horizon, known, outputs;
    Author *authors;
    Time *times;
    Frame *frames;
    float *future, *predictions; /* the future's first row stands for every window's origin */
    int32_t *origins, *future_origins;
    bool *follows;
    double *levels;  /* [the four of a Forecast, outputs], and then its scales */
    float **sources; /* of each origin of the chunk: where its prediction is */
    const Origins *remembered;
    float *memory; /* [remembered, outputs]; NaN until it is known */
    Tensor device_future;
};

SharedSource forecaster_share(Ops *ops, const Model *model, const Panel *panel) {
    return source_share(ops, &model->network->shape,
                        &(HostSource){.values = panel->values, .rows = panel->rows});
}

static bool allocate(Forecaster *f, Error *error) {
    int64_t steps = f->chunk * f->horizon;
    return MEMORY_NEW(f->authors, f->chunk, error) && MEMORY_NEW(f->times, steps, error) &&
           MEMORY_NEW(f->frames, steps, error) &&
           MEMORY_NEW(f->future, (1 + steps) * f->known, error) &&
           MEMORY_NEW(f->predictions, f->chunk * f->outputs, error) &&
           MEMORY_NEW(f->origins, f->chunk, error) &&
           MEMORY_NEW(f->future_origins, f->chunk, error) &&
           MEMORY_NEW(f->sources, f->chunk, error) && MEMORY_NEW(f->follows, f->chunk, error) &&
           MEMORY_NEW(f->levels, 4 * f->outputs + f->horizon, error);
}

static bool add_predictor(Forecaster *f, Source source, Error *error) {
    f->device_future = ops_allocate(f->ops, DTYPE_F32, SHAPE(1 + f->chunk * f->horizon, f->known));
    source.groups[GROUP_FUTURE] = f->device_future;
    PredictorOptions options = {.batch = f->chunk, .source = source, .anchor = f->model->anchor};
    f->predictor = predictor_create(f->ops, f->model->network, &options, error);
    return f->predictor != NULL;
}

Forecaster *forecaster_create(Ops *ops, const Model *model, const Panel *panel,
                              const Source *source, int64_t windows, Error *error) {
    Forecaster *f = NULL;
    if (!MEMORY_NEW(f, 1, error)) {
        return NULL;
    }
    *f = (Forecaster){.ops = ops,
                      .model = model,
                      .panel = panel,
                      .chunk = predictor_batch(ops, model->network, windows),
                      .horizon = model->job.horizon,
                      .known = model->network->shape.known.count,
                      .outputs = model_outputs(model)};
    if (!allocate(f, error) || (source && !add_predictor(f, *source, error))) {
        forecaster_destroy(f);
        return NULL;
    }
    return f;
}

void forecaster_load(Forecaster *f, const float *weights) {
    f->remembered = NULL;
    if (f->predictor) {
        predictor_load(f->predictor, weights);
    }
}

void forecaster_destroy(Forecaster *f) {
    if (!f) {
        return;
    }
    predictor_destroy(f->predictor);
    ops_release(f->ops, &f->device_future);
    free(f->authors);
    free(f->times);
    free(f->frames);
    free(f->future);
    free(f->predictions);
    free(f->origins);
    free(f->future_origins);
    free(f->levels);
    free(f->sources);
    free(f->follows);
    free(f->memory);
    free(f);
}

static float *memory_of(const Forecaster *f, int32_t row) {
    int64_t at = f->remembered ? origins_find(f->remembered, row) : -1;
    return at < 0 ? NULL : f->memory + at * f->outputs;
}

static Author author_of(const Forecaster *f, int32_t row, bool has_future) {
    if (!panel_has_baseline(f->panel, row)) {
        return BY_NOBODY;
    }
    return f->predictor && has_future && panel_has_window(f->panel, row) ? BY_NETWORK : BY_BASELINE;
}

static bool follows(const Forecaster *f, int32_t row, int32_t last) {
    int64_t width = f->model->fit.feature_count;
    size_t statics = sizeof(float) * (size_t)f->model->network->shape.statics.count;
    const float *values = f->panel->values;
    return row == last + 1 && memcmp(values + row * width, values + last * width, statics) == 0;
}

static bool predict_chunk(Forecaster *f, const int32_t *rows, int64_t count, Error *error) {
    WindowList windows = {
        .origins = f->origins, .future_origins = f->future_origins, .follows = f->follows};
    for (int64_t i = 0; i < count; i++) {
        int64_t first = i * f->horizon;
        Future future = {.times = f->times + first,
                         .frames = f->frames + first,
                         .known = f->future + (1 + first) * f->known};
        bool complete = future_fill(&future, f->panel, panel_symbol_of(f->panel, rows[i]), rows[i]);
        f->authors[i] = author_of(f, rows[i], complete);
        f->sources[i] = f->authors[i] == BY_NETWORK ? memory_of(f, rows[i]) : NULL;
        if (f->authors[i] == BY_NETWORK && (!f->sources[i] || isnan(*f->sources[i]))) {
            f->sources[i] = f->predictions + windows.count * f->outputs;
            f->follows[windows.count] =
                windows.count > 0 && follows(f, rows[i], f->origins[windows.count - 1]);
            f->origins[windows.count] = rows[i];
            f->future_origins[windows.count++] = (int32_t)first;
        }
    }
    if (windows.count == 0) {
        return true;
    }
    ops_upload(f->ops, f->device_future,
               tensor_wrap(f->future, DTYPE_F32, tensor_shape(f->device_future)));
    if (!predictor_run(&(HostOutputs){.prediction = f->predictions}, f->predictor, windows,
                       error)) {
        return false;
    }
    for (int64_t i = 0; i < windows.count; i++) {
        float *memory = memory_of(f, f->origins[i]);
        if (memory) {
            memcpy(memory, f->predictions + i * f->outputs, sizeof *memory * (size_t)f->outputs);
        }
    }
    return true;
}

bool forecaster_remember(Forecaster *f, const Origins *origins, Error *error) {
    free(f->memory);
    f->memory = NULL;
    f->remembered = NULL;
    if (!origins || origins->count * f->outputs > MOST_REMEMBERED) {
        return true;
    }
    if (!MEMORY_NEW(f->memory, origins->count * f->outputs, error)) {
        return false;
    }
    for (int64_t i = 0; i < origins->count; i++) {
        f->memory[i * f->outputs] = NAN;
    }
    f->remembered = origins;
    bool ok = true;
    for (int64_t first = 0; ok && first < origins->count; first += f->chunk) {
        ok = predict_chunk(f, origins->rows + first, MIN(f->chunk, origins->count - first), error);
    }
    return ok;
}

void forecast_settle(double *levels, const Panel *panel, int64_t row) {
    int quantiles = panel->job->quantiles.count;
    for (int h = 0; h < panel->job->horizon; h++, levels += quantiles) {
        for (int q = 0; q < quantiles; q++) { /* by insertion, as they seldom cross */
            double level = panel->bars[row].floored && levels[q] < 0 ? 0 : levels[q];
            int at = q;
            for (; at > 0 && levels[at - 1] > level; at--) {
                levels[at] = levels[at - 1];
            }
            levels[at] = level;
        }
    }
}

/* Through a float, as the network's anchor is, so that an untrained network equals its anchor. */
static void spread_out(double *levels, const Forecaster *f, int64_t h, Frame frame,
                       const double *standard) {
    int quantiles = f->model->job.quantiles.count;
    for (int64_t i = h * quantiles; i < (h + 1) * quantiles; i++) {
        levels[i] = frame.center + frame.scale * (float)standard[i];
    }
}

static void find_rivals(Forecaster *f, Forecast *forecast, const Frame *frames) {
    const Fit *fit = &f->model->fit;
    double *baseline = f->levels + f->outputs;
    double *regression = baseline + f->outputs;
    double *garch = regression + f->outputs;
    bool has_regression = fit->regression.weights != NULL;
    bool has_garch = has_regression && f->panel->kind->relative;
    double *scales = f->levels + 4 * f->outputs;
    double factors[MAX_HORIZON];
    if (has_garch) {
        garch_factors(factors, f->panel, forecast->symbol, forecast->row);
    }
    for (int h = 0; h < f->horizon; h++) {
        Frame own = frame_of_regression(f->panel, forecast->row, h, frames[h]);
        scales[h] = own.scale;
        spread_out(baseline, f, h, frames[h], fit->baseline_quantiles);
        if (has_regression) {
            spread_out(regression, f, h, own, fit->regression.quantiles);
        }
        if (has_garch) {
            own = (Frame){.center = frames[h].center, .scale = frames[h].scale * factors[h]};
            spread_out(garch, f, h, own, fit->regression.garch_quantiles);
        }
    }
    forecast_settle(baseline, f->panel, forecast->row);
    if (has_regression) {
        forecast_settle(regression, f->panel, forecast->row);
    }
    forecast->baseline = baseline;
    forecast->regression = has_regression ? regression : NULL;
    forecast->garch = has_garch ? garch : NULL;
    forecast->scales = scales;
}

/* Turns `frames` from the baseline's into the network's. False if a level is not finite. */
static bool find_levels(Forecaster *f, Forecast *forecast, Frame *frames, const float *prediction) {
    int quantiles = f->model->job.quantiles.count;
    bool finite = true;
    find_rivals(f, forecast, frames);
    for (int h = 0; h < f->horizon; h++) {
        Frame own = frame_of_network(f->panel, forecast->symbol, forecast->row, h, frames[h]);
        for (int i = h * quantiles; i < (h + 1) * quantiles; i++) {
            f->levels[i] = prediction
                               ? own.center + own.scale * (prediction[i] + f->model->correction[i])
                               : forecast->baseline[i];
            finite &= isfinite(f->levels[i]) != 0;
        }
        frames[h] = own;
    }
    forecast_settle(f->levels, f->panel, forecast->row);
    return finite;
}

/* The network's inputs are bounded, so no symbol's data is to blame for this. */
static bool check_prediction(const Forecaster *f, const float *prediction, Error *error) {
    bool finite = true;
    for (int64_t i = 0; i < f->outputs; i++) {
        finite &= isfinite(prediction[i]) != 0;
    }
    return finite || error_set(error, "the network's output is not finite; train it again, with a "
                                      "lower training.learning_rate");
}

static bool deliver(Forecaster *f, const int32_t *rows, int64_t count, ForecastSink *sink,
                    void *context, Error *error) {
    for (int64_t i = 0; i < count; i++) {
        const float *prediction = f->sources[i];
        Frame *frames = f->frames + i * f->horizon;
        Forecast forecast = {.panel = f->panel,
                             .symbol = panel_symbol_of(f->panel, rows[i]),
                             .row = rows[i],
                             .author = f->authors[i],
                             .times = f->times + i * f->horizon,
                             .frames = frames,
                             .levels = f->levels,
                             .baseline = f->levels + f->outputs};
        bool by_network = forecast.author == BY_NETWORK;
        if (forecast.author != BY_NOBODY && !find_levels(f, &forecast, frames, prediction)) {
            forecast.author = BY_NOBODY;
        }
        if ((by_network && !check_prediction(f, prediction, error)) ||
            !sink(context, &forecast, error)) {
            return false;
        }
    }
    return true;
}

bool forecaster_run(Forecaster *f, const Origins *origins, ForecastSink *sink, void *context,
                    Error *error) {
    for (int64_t first = 0; first < origins->count; first += f->chunk) {
        int64_t count = MIN(f->chunk, origins->count - first);
        if (!predict_chunk(f, origins->rows + first, count, error) ||
            !deliver(f, origins->rows + first, count, sink, context, error)) {
            return false;
        }
    }
    return true;
}

bool forecaster_table_error(double *worst, Forecaster *f, Error *error) {
    return predictor_table_error(worst, f->predictor, error);
}
