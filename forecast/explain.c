#include "forecast/explain.h"

#include "base/macros.h"
#include "forecast/forecaster.h"
#include "forecast/term_effects.h"
#include "forecast/window.h"
#include "model/predictor.h"
#include <glib.h>

static const char *const group_names[GROUP_COUNT] = {"static", "past", "future"};

enum { MOST_FLOATS = 1 << 22 }; /* of a chunk's windows and their attention */

/* The windows are copied out a chunk at a time, end to end, so that one input at a time can be
 * blanked. Only sums outlast a chunk. */
typedef struct Explainer {
    Ops *ops;
    const Model *model;
    int64_t chunk, count, steps, columns, outputs; /* `count` windows are in the chunk */
    float *windows, *blanked;                      /* [chunk * steps, columns] */
    Window window;
    int32_t *origins;
    HostOutputs plain;
    float *moved; /* the predictions with an input blanked */
    Tensor device_windows;
    Predictor *predictor;

    int64_t total; /* windows */
    double effects[GROUP_COUNT][MAX_VARIABLES], selections[GROUP_COUNT][MAX_VARIABLES];
    double *attention; /* [steps] */
} Explainer;

static void copy_window(Explainer *e, const Panel *panel, int64_t row) {
    if (window_fill(&e->window, e->model, panel, panel_symbol_of(panel, row), row)) {
        window_copy(e->windows + e->count * e->steps * e->columns, &e->window, panel, row);
        e->origins[e->count] = (int32_t)(e->count * e->steps + e->model->job.lookback - 1);
        e->count++;
    }
}

static int64_t selection_size(const Network *network, Group group) {
    return network_steps(network, group) * network->selections[group].variables.count;
}

static bool start(Explainer *e, const float *weights, Error *error) {
    const Network *network = e->model->network;
    e->windows = g_new0(float, e->chunk * e->steps * e->columns);
    e->blanked = g_new0(float, e->chunk * e->steps * e->columns);
    e->origins = g_new(int32_t, e->chunk);
    e->attention = g_new0(double, e->steps);
    e->moved = g_new(float, e->chunk * e->outputs);
    e->plain.prediction = g_new(float, e->chunk * e->outputs);
    e->plain.attention = g_new0(float, e->chunk * network->shape.horizon * e->steps);
    for (Group group = 0; group < GROUP_COUNT; group++) {
        e->plain.selections[group] = g_new0(float, e->chunk *selection_size(network, group));
    }
    e->device_windows = ops_allocate(e->ops, DTYPE_F32, SHAPE(e->chunk * e->steps, e->columns));
    PredictorOptions options = {.batch = predictor_batch(e->ops, network, e->chunk),
                                .source = source_views(&network->shape, e->device_windows),
                                .explanations = true};
    e->predictor = predictor_create(e->ops, network, &options, error);
    if (e->predictor) {
        predictor_load(e->predictor, weights);
    }
    return e->predictor != NULL;
}

static bool predict(Explainer *e, const HostOutputs *out, float *windows, Error *error) {
    ops_upload(e->ops, e->device_windows,
               tensor_wrap(windows, DTYPE_F32, tensor_shape(e->device_windows)));
    return predictor_run(out, e->predictor, (WindowList){e->origins, e->origins, e->count}, error);
}

static bool add_effect(double *effect, Explainer *e, Group group, int column, Error *error) {
    int64_t lookback = e->model->job.lookback;
    memcpy(e->blanked, e->windows, sizeof(float) * (size_t)(e->count * e->steps * e->columns));
    for (int64_t row = 0; row < e->count * e->steps; row++) {
        if ((row % e->steps >= lookback) == (group == GROUP_FUTURE)) {
            e->blanked[row * e->columns + column] = 0;
        }
    }
    bool ok = predict(e, &(HostOutputs){.prediction = e->moved}, e->blanked, error);
    for (int64_t i = 0; ok && i < e->count * e->outputs; i++) {
        *effect += fabsf(e->moved[i] - e->plain.prediction[i]) / (double)e->outputs;
    }
    return ok;
}

static double strided_sum(const float *values, int64_t count, int64_t stride) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += values[i * stride];
    }
    return sum;
}

static int first_column(const Explainer *e, Group group) {
    return group == GROUP_STATIC
               ? 0
               : (int)e->columns - e->model->network->selections[group].variables.count;
}

static bool add_chunk(Explainer *e, Error *error) {
    const Network *network = e->model->network;
    int64_t horizon = network->shape.horizon;
    bool ok = predict(e, &e->plain, e->windows, error);
    for (int64_t step = 0; ok && step < e->steps; step++) {
        e->attention[step] +=
            strided_sum(e->plain.attention + step, e->count * horizon, e->steps) / (double)horizon;
    }
    for (Group group = 0; group < GROUP_COUNT; group++) {
        int count = network->selections[group].variables.count;
        int64_t steps = network_steps(network, group);
        for (int v = 0; ok && v < count; v++) {
            e->selections[group][v] +=
                strided_sum(e->plain.selections[group] + v, e->count * steps, count) /
                (double)steps;
            ok = add_effect(&e->effects[group][v], e, group, first_column(e, group) + v, error);
        }
    }
    e->total += e->count;
    e->count = 0;
    return ok;
}

static json_t *describe_group(Explainer *e, Group group) {
    int count = e->model->network->selections[group].variables.count;
    const Feature *features = e->model->fit.features + first_column(e, group);
    double *effects = e->effects[group];
    double total = 0;
    for (int v = 0; v < count; v++) {
        total += effects[v];
    }
    json_t *list = json_array();
    for (int rank = 0; rank < count; rank++) {
        int v = 0;
        for (int other = 1; other < count; other++) {
            if (effects[other] > effects[v]) {
                v = other;
            }
        }
        json_push(&list,
                  json_pack("{so so so so}", "input", json_text(feature_label(&features[v]).text),
                            "importance", json_figure(total > 0 ? effects[v] / total : 0), "effect",
                            json_figure(effects[v] / (double)e->total), "selection",
                            json_figure(e->selections[group][v] / (double)e->total)));
        effects[v] = -1;
    }
    return list;
}

static json_t *describe(Explainer *e) {
    json_t *out = json_pack("{sI}", "windows", (json_int_t)e->total);
    for (Group group = 0; group < GROUP_COUNT; group++) {
        json_put(&out, group_names[group], describe_group(e, group));
    }
    json_t *attention = json_array();
    for (int64_t step = e->steps - 1; step >= 0; step--) {
        json_push(&attention,
                  json_pack("{sI so}", "lag", (json_int_t)(e->model->job.lookback - 1 - step),
                            "weight", json_figure(e->attention[step] / (double)e->total)));
    }
    json_put(&out, "attention", attention);
    return out;
}

json_t *explain_network(Ops *ops, const Model *model, const float *weights, const Panel *panel,
                        const Origins *origins, Error *error) {
    const Job *job = &model->job;
    Explainer e = {.ops = ops,
                   .model = model,
                   .window = window_create(panel),
                   .steps = job->lookback + job->horizon,
                   .columns = model->fit.feature_count,
                   .outputs = model_outputs(model)};
    e.chunk = MAX(MIN(MOST_FLOATS / (e.steps * (job->horizon + 4 * e.columns)), origins->count), 1);
    bool ok = start(&e, weights, error);
    for (int64_t i = 0; ok && i < origins->count; i++) {
        copy_window(&e, panel, origins->rows[i]);
        bool is_due = e.count == e.chunk || (e.count > 0 && i + 1 == origins->count);
        ok = !is_due || add_chunk(&e, error);
    }
    ok = ok &&
         (e.total > 0 ||
          error_input(
              error,
              "the network has no forecast to explain there; choose another symbol or origin"));
    json_t *out = ok ? describe(&e) : NULL;
    predictor_destroy(e.predictor);
    ops_release(ops, &e.device_windows);
    for (Group group = 0; group < GROUP_COUNT; group++) {
        g_free(e.plain.selections[group]);
    }
    g_free(e.plain.prediction);
    g_free(e.plain.attention);
    g_free(e.moved);
    window_free(&e.window);
    g_free(e.attention);
    g_free(e.origins);
    g_free(e.blanked);
    g_free(e.windows);
    return out;
}

json_t *explain(Ops *ops, const Model *model, const float *weights, const Panel *panel,
                const Origins *origins, Error *error) {
    json_t *out = explain_network(ops, model, weights, panel, origins, error);
    if (out) {
        json_put(&out, "terms", term_effects(model, panel, origins));
    }
    return out;
}
