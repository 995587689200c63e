#include "forecast/forecaster.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "model/predictor.h"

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
    double *levels; /* [2, outputs] */
    Tensor device_future;
};

SharedSource forecaster_share(Ops *ops, const Model *model, const Panel *panel,
                              const float *labels) {
    return source_share(ops, &model->network->shape,
                        &(HostSource){panel->values, labels, .rows = panel->rows});
}

static bool allocate(Forecaster *f, Error *error) {
    int64_t steps = f->chunk * f->horizon;
    return MEMORY_NEW(f->authors, f->chunk, error) && MEMORY_NEW(f->times, steps, error) &&
           MEMORY_NEW(f->frames, steps, error) &&
           MEMORY_NEW(f->future, (1 + steps) * f->known, error) &&
           MEMORY_NEW(f->predictions, f->chunk * f->outputs, error) &&
           MEMORY_NEW(f->origins, f->chunk, error) &&
           MEMORY_NEW(f->future_origins, f->chunk, error) &&
           MEMORY_NEW(f->levels, 2 * f->outputs, error);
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
    free(f);
}

static bool predict_chunk(Forecaster *f, const int32_t *rows, int64_t count, Error *error) {
    WindowList windows = {.origins = f->origins, .future_origins = f->future_origins};
    for (int64_t i = 0; i < count; i++) {
        int64_t first = i * f->horizon;
        Future future = {.times = f->times + first,
                         .frames = f->frames + first,
                         .known = f->future + (1 + first) * f->known};
        bool complete = future_fill(&future, f->panel, panel_symbol_of(f->panel, rows[i]), rows[i]);
        f->authors[i] = !panel_has_baseline(f->panel, rows[i]) ? BY_NOBODY
                        : f->predictor && complete && panel_has_window(f->panel, rows[i])
                            ? BY_NETWORK
                            : BY_BASELINE;
        if (f->authors[i] == BY_NETWORK) {
            f->origins[windows.count] = rows[i];
            f->future_origins[windows.count++] = (int32_t)first;
        }
    }
    if (windows.count == 0) {
        return true;
    }
    ops_upload(f->ops, f->device_future,
               tensor_wrap(f->future, DTYPE_F32, tensor_shape(f->device_future)));
    return predictor_run(&(HostOutputs){.prediction = f->predictions}, f->predictor, windows,
                         error);
}

/* Turns `frames` from the baseline's into the network's. False if a level is not finite. */
static bool find_levels(Forecaster *f, const Forecast *forecast, Frame *frames,
                        const float *prediction) {
    int quantiles = f->model->job.quantiles.count;
    double *baseline = f->levels + f->outputs;
    bool finite = true;
    for (int64_t h = 0; h < f->horizon; h++) {
        Frame own = frame_of_network(f->panel, forecast->symbol, forecast->row, frames[h]);
        for (int64_t i = h * quantiles; i < (h + 1) * quantiles; i++) {
            float standard = (float)f->model->fit.baseline_quantiles[i]; /* as the anchor is */
            baseline[i] = frames[h].center + frames[h].scale * standard;
            f->levels[i] = prediction
                               ? own.center + own.scale * (prediction[i] + f->model->correction[i])
                               : baseline[i];
            finite &= isfinite(f->levels[i]) != 0;
        }
        sort_doubles(f->levels + h * quantiles, finite ? quantiles : 0);
        frames[h] = own;
    }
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
    const float *prediction = f->predictions;
    for (int64_t i = 0; i < count; i++) {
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
        if (forecast.author != BY_NOBODY &&
            !find_levels(f, &forecast, frames, by_network ? prediction : NULL)) {
            forecast.author = BY_NOBODY;
        }
        if ((by_network && !check_prediction(f, prediction, error)) ||
            !sink(context, &forecast, error)) {
            return false;
        }
        prediction += by_network ? f->outputs : 0;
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
