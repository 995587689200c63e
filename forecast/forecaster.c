#include "forecast/forecaster.h"

#include <glib.h>
#include <xxhash.h>

#include "forecast/members/regression/apply.h"
#include "forecast/window.h"
#include "model/predictor.h"

enum { MOST_REMEMBERED = 1 << 24 };
enum { BEFORE_REFIT, AFTER_REFIT, ERA_COUNT };

/* It works through the origins in chunks of one batch. */
struct Forecaster {
    Ops *ops;
    const Model *model;
    const Panel *panel;
    int64_t chunk, horizon, known, outputs;

    Predictor *predictor; /* NULL for the baseline alone */
    const float *weights[ERA_COUNT];
    int networks;
    const float *loaded; /* the one network that the predictor holds; or NULL */

    /* For each origin of the chunk. */
    Author *authors;
    Window windows;     /* end to end; `known` has one row before, for every window's origin */
    float *predictions; /* [chunk, outputs] */
    int64_t *waiting;   /* the places of those that need a network */

    /* For those that are sent through one. */
    int32_t *origins, *future_origins;
    bool *follows;
    float *outputs_of_one;
    Tensor device_future;

    double *levels; /* [the model and each member, outputs] */

    const Origins *remembered;
    float *memory; /* [remembered, outputs]; NaN until it is known */
    Memo *memo;    /* or NULL */
};

SharedSource forecaster_share(Ops *ops, const Model *model, const Panel *panel) {
    return source_share(ops, &model->network->shape,
                        &(HostSource){.values = panel->inputs, .rows = panel->rows});
}

static void allocate(Forecaster *f) {
    int64_t steps = f->chunk * f->horizon;
    f->authors = g_new(Author, f->chunk);
    f->windows = (Window){.future = {.times = g_new(Time, steps),
                                     .seasons = g_new(float, steps),
                                     .known = g_new0(float, (1 + steps) * f->known)},
                          .baseline = g_new(Frame, steps)};
    f->predictions = g_new(float, f->chunk * f->outputs);
    f->waiting = g_new(int64_t, f->chunk);
    f->origins = g_new(int32_t, f->chunk);
    f->future_origins = g_new(int32_t, f->chunk);
    f->follows = g_new(bool, f->chunk);
    f->outputs_of_one = g_new(float, f->chunk * f->outputs);
    f->levels = g_new(double, (1 + MEMBER_COUNT) * f->outputs);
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
    Forecaster *f = g_new(Forecaster, 1);
    *f = (Forecaster){.ops = ops,
                      .model = model,
                      .panel = panel,
                      .chunk = predictor_batch(ops, model->network, windows),
                      .horizon = model->job.horizon,
                      .known = model->network->shape.known.count,
                      .outputs = model_outputs(model)};
    allocate(f);
    forecaster_load(f, model->weights, model->ensemble);
    if (model->scored_weights) {
        f->weights[BEFORE_REFIT] = model->scored_weights;
    }
    if (source && !add_predictor(f, *source, error)) {
        forecaster_destroy(f);
        return NULL;
    }
    return f;
}

void forecaster_load(Forecaster *f, const float *weights, int networks) {
    f->weights[BEFORE_REFIT] = f->weights[AFTER_REFIT] = weights;
    f->networks = networks;
    f->loaded = NULL;
    f->remembered = NULL;
}

void forecaster_destroy(Forecaster *f) {
    if (!f) {
        return;
    }
    predictor_destroy(f->predictor);
    ops_release(f->ops, &f->device_future);
    window_free(&f->windows);
    g_free(f->authors);
    g_free(f->predictions);
    g_free(f->waiting);
    g_free(f->origins);
    g_free(f->future_origins);
    g_free(f->follows);
    g_free(f->outputs_of_one);
    g_free(f->levels);
    g_free(f->memory);
    g_free(f);
}

static Window window_at(const Forecaster *f, int64_t place) {
    int64_t first = place * f->horizon;
    return (Window){.future = {.times = f->windows.future.times + first,
                               .seasons = f->windows.future.seasons + first,
                               .known = f->windows.future.known + (1 + first) * f->known},
                    .baseline = f->windows.baseline + first};
}

static float *memory_of(const Forecaster *f, int32_t row) {
    int64_t at = f->remembered ? origins_find(f->remembered, row) : -1;
    return at < 0 ? NULL : f->memory + at * f->outputs;
}

void forecaster_use_memo(Forecaster *f, Memo *memo) {
    f->memo = memo;
}

/* A hash of all that the networks are given. */
static uint64_t key_of(const Forecaster *f, int era, int32_t row, int64_t place) {
    size_t width = (size_t)f->model->fit.feature_count;
    size_t lookback = (size_t)f->model->job.lookback;
    const float *past = f->panel->inputs + (row + 1 - lookback) * width;
    uint64_t key = XXH3_64bits_withSeed(past, sizeof(float) * lookback * width, (uint64_t)era);
    return XXH3_64bits_withSeed(window_at(f, place).future.known,
                                sizeof(float) * (size_t)(f->horizon * f->known), key);
}

/* The networks' output, if it has been found before; or NULL. */
static const float *recall(const Forecaster *f, int era, int32_t row, int64_t place) {
    const float *memory = memory_of(f, row);
    if (memory && !isnan(*memory)) {
        return memory;
    }
    return f->memo ? memo_find(f->memo, key_of(f, era, row, place)) : NULL;
}

static void keep(const Forecaster *f, int era, int32_t row, int64_t place) {
    size_t size = sizeof(float) * (size_t)f->outputs;
    const float *prediction = f->predictions + place * f->outputs;
    float *memory = memory_of(f, row);
    if (memory) {
        memcpy(memory, prediction, size);
    }
    if (f->memo) {
        memo_add(f->memo, key_of(f, era, row, place), prediction, size);
    }
}

static bool follows(const Forecaster *f, int32_t row, int32_t last) {
    int64_t width = f->model->fit.feature_count;
    size_t statics = sizeof(float) * (size_t)f->model->network->shape.statics.count;
    const float *inputs = f->panel->inputs;
    return row == last + 1 && memcmp(inputs + row * width, inputs + last * width, statics) == 0;
}

static void load(Forecaster *f, const float *network) {
    if (f->loaded != network) {
        predictor_load(f->predictor, network);
        f->loaded = network;
    }
}

/* A network whose output is zero leaves its anchor as it is, and need not be run. */
static bool run_network(Forecaster *f, const float *network, WindowList windows, Error *error) {
    if (network_is_silent(network, f->model->network)) {
        for (int64_t i = 0; i < windows.count; i++) {
            memcpy(f->outputs_of_one + i * f->outputs, f->model->anchor,
                   sizeof(float) * (size_t)f->outputs);
        }
        return true;
    }
    load(f, network);
    return predictor_run(&(HostOutputs){.prediction = f->outputs_of_one}, f->predictor, windows,
                         error);
}

/* The mean of the networks' outputs, for the first `count` places that are waiting. */
static bool run_ensemble(Forecaster *f, const float *weights, const int32_t *rows, int64_t count,
                         Error *error) {
    WindowList windows = {.origins = f->origins,
                          .future_origins = f->future_origins,
                          .count = count,
                          .follows = f->follows};
    for (int64_t i = 0; i < count; i++) {
        f->origins[i] = rows[f->waiting[i]];
        f->future_origins[i] = (int32_t)(f->waiting[i] * f->horizon);
        f->follows[i] = i > 0 && follows(f, f->origins[i], f->origins[i - 1]);
    }
    ops_upload(f->ops, f->device_future,
               tensor_wrap(f->windows.future.known, DTYPE_F32, tensor_shape(f->device_future)));
    for (int n = 0; n < f->networks; n++) {
        if (!run_network(f, weights + n * model_weight_count(f->model), windows, error)) {
            return false;
        }
        for (int64_t i = 0; i < count; i++) {
            float *mean = f->predictions + f->waiting[i] * f->outputs;
            for (int64_t k = 0; k < f->outputs; k++) {
                float share = f->outputs_of_one[i * f->outputs + k] / (float)f->networks;
                mean[k] = n == 0 ? share : mean[k] + share;
            }
        }
    }
    return true;
}

static Author find_author(const Forecaster *f, int32_t row, int64_t place) {
    Window window = window_at(f, place);
    bool is_whole = window_fill(&window, f->model, f->panel, panel_symbol_of(f->panel, row), row);
    if (!panel_has_baseline(f->panel, row)) {
        return BY_NOBODY;
    }
    return f->predictor && is_whole ? BY_NETWORK : BY_BASELINE;
}

static bool predict_era(Forecaster *f, int era, const int32_t *rows, int64_t count, Error *error) {
    size_t size = sizeof(float) * (size_t)f->outputs;
    bool has_eras = f->weights[BEFORE_REFIT] != f->weights[AFTER_REFIT];
    int64_t waiting = 0;
    for (int64_t i = 0; i < count; i++) {
        bool is_late = has_eras && model_is_refitted_at(f->model, f->panel->times[rows[i]]);
        if (f->authors[i] != BY_NETWORK || is_late != (era == AFTER_REFIT)) {
            continue;
        }
        const float *known = recall(f, era, rows[i], i);
        if (known) {
            memcpy(f->predictions + i * f->outputs, known, size);
        } else {
            f->waiting[waiting++] = i;
        }
    }
    if (waiting > 0 && !run_ensemble(f, f->weights[era], rows, waiting, error)) {
        return false;
    }
    for (int64_t i = 0; i < waiting; i++) {
        keep(f, era, f->origins[i], f->waiting[i]);
    }
    return true;
}

static bool predict_chunk(Forecaster *f, const int32_t *rows, int64_t count, Error *error) {
    for (int64_t i = 0; i < count; i++) {
        f->authors[i] = find_author(f, rows[i], i);
    }
    return predict_era(f, BEFORE_REFIT, rows, count, error) &&
           predict_era(f, AFTER_REFIT, rows, count, error);
}

bool forecaster_remember(Forecaster *f, const Origins *origins, Error *error) {
    g_clear_pointer(&f->memory, g_free);
    f->remembered = NULL;
    if (!origins || origins->count * f->outputs > MOST_REMEMBERED) {
        return true;
    }
    f->memory = g_new(float, origins->count * f->outputs);
    for (int64_t i = 0; i < origins->count; i++) {
        f->memory[i * f->outputs] = NAN;
    }
    f->remembered = origins;
    for (int64_t first = 0; first < origins->count; first += f->chunk) {
        if (!predict_chunk(f, origins->rows + first, MIN(f->chunk, origins->count - first),
                           error)) {
            return false;
        }
    }
    return true;
}

/* Its quantiles go through a float, as the anchor's do, so that an untrained network equals it. */
static void find_rival(double *levels, const MemberFit *member, const Frame *frames,
                       const Origin *origin) {
    int quantiles = member->all->quantile_count;
    for (int h = 0, i = 0; h < member->all->horizon; h++) {
        for (int q = 0; q < quantiles; q++, i++) {
            levels[i] = frame_level(frames[h], (float)member->quantiles[i]);
        }
    }
    forecast_settle(levels, origin->panel, origin->row);
}

/* Fills in the rivals, and leaves the anchor's frames and the regression's scales. */
static void find_rivals(Forecast *forecast, Frame *anchor, double *scales, const Forecaster *f,
                        const Origin *origin) {
    const Members *members = f->model->members;
    Frame others[MAX_HORIZON];
    forecast->factor = regression_correction(members->regression, f->panel, origin->row, 0).factor;
    for (const MemberFit *m = members->fits; m < members->fits + MEMBER_COUNT; m++) {
        if (!m->quantiles) {
            continue;
        }
        Frame *frames = m == members->anchor ? anchor : others;
        double *levels = f->levels + (1 + m->index) * f->outputs;
        member_frames(frames, m, origin);
        if (m->member->name) {
            find_rival(levels, m, frames, origin);
            forecast->rivals[m->index] = levels;
        }
        for (int h = 0; h < f->horizon && m == members->regression; h++) {
            scales[h] = frame_spread(frames[h]);
        }
    }
}

/* False if a level is not finite. */
static bool find_levels(const Forecaster *f, const Forecast *forecast, const float *prediction) {
    int quantiles = f->model->job.quantiles.count;
    const double *baseline = forecast_baseline(forecast);
    bool is_finite = true;
    for (int h = 0, i = 0; h < f->horizon; h++) {
        for (int q = 0; q < quantiles; q++, i++) {
            f->levels[i] =
                forecast->author == BY_NETWORK
                    ? frame_level(forecast->frames[h], prediction[i] + f->model->correction[i])
                    : baseline[i];
            is_finite &= isfinite(f->levels[i]) != 0;
        }
    }
    forecast_settle(f->levels, f->panel, forecast->row);
    return is_finite;
}

/* The network's inputs are bounded, so no symbol's data is to blame for this. */
static bool check_prediction(const Forecaster *f, const float *prediction, Error *error) {
    for (int64_t i = 0; i < f->outputs; i++) {
        if (!isfinite(prediction[i])) {
            return error_set(error, "the network's output is not finite; train it again, with a "
                                    "lower training.learning_rate");
        }
    }
    return true;
}

static bool deliver(Forecaster *f, int32_t row, int64_t place, ForecastSink *sink, void *context,
                    Error *error) {
    const float *prediction = f->predictions + place * f->outputs;
    Window window = window_at(f, place);
    Origin origin = window_origin(&window, f->panel, panel_symbol_of(f->panel, row), row);
    Frame frames[MAX_HORIZON];
    double scales[MAX_HORIZON];
    Forecast forecast = {.model = f->model,
                         .panel = f->panel,
                         .symbol = origin.symbol,
                         .row = row,
                         .author = f->authors[place],
                         .times = window.future.times,
                         .known = window.future.known,
                         .frames = frames,
                         .scales = scales,
                         .levels = f->levels};
    if (forecast.author == BY_NETWORK && !check_prediction(f, prediction, error)) {
        return false;
    }
    if (forecast.author != BY_NOBODY) {
        find_rivals(&forecast, frames, scales, f, &origin);
        if (!find_levels(f, &forecast, prediction)) {
            forecast.author = BY_NOBODY;
        }
    }
    return sink(context, &forecast, error);
}

bool forecaster_run(Forecaster *f, const Origins *origins, ForecastSink *sink, void *context,
                    Error *error) {
    for (int64_t first = 0; first < origins->count; first += f->chunk) {
        const int32_t *rows = origins->rows + first;
        int64_t count = MIN(f->chunk, origins->count - first);
        if (!predict_chunk(f, rows, count, error)) {
            return false;
        }
        for (int64_t i = 0; i < count; i++) {
            if (!deliver(f, rows[i], i, sink, context, error)) {
                return false;
            }
        }
    }
    return true;
}

bool forecaster_table_error(double *worst, Forecaster *f, Error *error) {
    load(f, f->weights[BEFORE_REFIT]);
    return predictor_table_error(worst, f->predictor, error);
}
