#include "forecast/explain.h"

#include "base/macros.h"
#include "base/memory.h"
#include "data/future.h"
#include "forecast/forecaster.h"
#include "model/predictor.h"

static const char *const group_names[GROUP_COUNT] = {"static", "past", "future"};

/* The windows are copied out, end to end, so that one input at a time can be blanked. */
typedef struct Explainer {
    Ops *ops;
    const Model *model;
    int64_t count, steps, columns, outputs;
    float *windows, *blanked; /* [count * steps, columns] */
    int32_t *origins;
    HostOutputs plain;
    float *moved; /* the predictions with an input blanked */
    Tensor device_windows;
    Predictor *predictor;
} Explainer;

static bool copy_windows(Explainer *e, const Panel *panel, const Origins *origins, Error *error) {
    const ModelShape *shape = &e->model->network->shape;
    int64_t known = shape->known.count;
    Time times[MAX_HORIZON];
    Frame frames[MAX_HORIZON];
    Future future = {.times = times, .frames = frames};
    bool ok = MEMORY_NEW(e->windows, origins->count * e->steps * e->columns, error) &&
              MEMORY_NEW(e->blanked, origins->count * e->steps * e->columns, error) &&
              MEMORY_NEW(e->origins, origins->count, error) &&
              MEMORY_NEW(future.known, shape->horizon * known, error);
    for (int64_t i = 0; ok && i < origins->count; i++) {
        int64_t row = origins->rows[i];
        if (!panel_has_window(panel, row) ||
            !future_fill(&future, panel, panel_symbol_of(panel, row), row)) {
            continue;
        }
        float *window = e->windows + e->count * e->steps * e->columns;
        memcpy(window, panel->values + (row + 1 - shape->lookback) * e->columns,
               sizeof *window * (size_t)(shape->lookback * e->columns));
        for (int64_t h = 0; h < shape->horizon; h++) {
            memcpy(window + (shape->lookback + h + 1) * e->columns - known,
                   future.known + h * known, sizeof *window * (size_t)known);
        }
        e->origins[e->count] = (int32_t)(e->count * e->steps + shape->lookback - 1);
        e->count++;
    }
    free(future.known);
    return ok && (e->count > 0 || error_input(error, "the network has no forecast to explain "
                                                     "there; choose another symbol or origin"));
}

static int64_t selection_size(const Network *network, Group group) {
    return network_steps(network, group) * network->selections[group].variables.count;
}

static bool start(Explainer *e, const float *weights, Error *error) {
    const Network *network = e->model->network;
    bool ok = MEMORY_NEW(e->moved, e->count * e->outputs, error) &&
              MEMORY_NEW(e->plain.prediction, e->count * e->outputs, error) &&
              MEMORY_NEW(e->plain.attention, e->count * network->shape.horizon * e->steps, error);
    for (Group group = 0; ok && group < GROUP_COUNT; group++) {
        ok = MEMORY_NEW(e->plain.selections[group], e->count * selection_size(network, group),
                        error);
    }
    e->device_windows = ops_allocate(e->ops, DTYPE_F32, SHAPE(e->count * e->steps, e->columns));
    PredictorOptions options = {.batch = predictor_batch(e->ops, network, e->count),
                                .source = source_views(&network->shape, e->device_windows),
                                .explanations = true};
    e->predictor = ok ? predictor_create(e->ops, network, &options, error) : NULL;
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

static bool find_effect(double *effect, Explainer *e, Group group, int column, Error *error) {
    int64_t lookback = e->model->job.lookback;
    memcpy(e->blanked, e->windows, sizeof(float) * (size_t)(e->count * e->steps * e->columns));
    for (int64_t row = 0; row < e->count * e->steps; row++) {
        if ((row % e->steps >= lookback) == (group == GROUP_FUTURE)) {
            e->blanked[row * e->columns + column] = 0;
        }
    }
    bool ok = predict(e, &(HostOutputs){.prediction = e->moved}, e->blanked, error);
    *effect = 0;
    for (int64_t i = 0; ok && i < e->count * e->outputs; i++) {
        *effect += fabsf(e->moved[i] - e->plain.prediction[i]) / (double)(e->count * e->outputs);
    }
    return ok;
}

/* The mean of every `stride`th of `count` values. */
static double strided_mean(const float *values, int64_t count, int64_t stride) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += values[i * stride];
    }
    return sum / (double)count;
}

static json_t *describe_group(Explainer *e, Group group, Error *error) {
    const Network *network = e->model->network;
    int count = network->selections[group].variables.count;
    int first = group == GROUP_STATIC ? 0 : (int)e->columns - count;
    double effects[MAX_VARIABLES];
    double total = 0;
    for (int v = 0; v < count; v++) {
        if (!find_effect(&effects[v], e, group, first + v, error)) {
            return NULL;
        }
        total += effects[v];
    }
    json_t *list = json_array();
    for (int rank = 0; rank < count; rank++) {
        int v = 0;
        for (int other = 1; other < count; other++) {
            v = effects[other] > effects[v] ? other : v;
        }
        double weight = strided_mean(e->plain.selections[group] + v,
                                     e->count * network_steps(network, group), count);
        json_push(&list,
                  json_pack("{so so so so}", "input",
                            json_text(feature_label(&e->model->fit.features[first + v]).text),
                            "importance", json_figure(total > 0 ? effects[v] / total : 0), "effect",
                            json_figure(effects[v]), "selection", json_figure(weight)));
        effects[v] = -1;
    }
    return list || error_memory(error) ? list : NULL;
}

static json_t *describe(Explainer *e, Error *error) {
    const Job *job = &e->model->job;
    json_t *out = json_pack("{sI}", "windows", (json_int_t)e->count);
    for (Group group = 0; group < GROUP_COUNT; group++) {
        json_t *inputs = describe_group(e, group, error);
        if (!inputs) {
            json_decref(out);
            return NULL;
        }
        json_put(&out, group_names[group], inputs);
    }
    json_t *attention = json_array();
    for (int64_t step = e->steps - 1; step >= 0; step--) {
        double weight = strided_mean(e->plain.attention + step, e->count * job->horizon, e->steps);
        json_push(&attention, json_pack("{sI so}", "lag", (json_int_t)(job->lookback - 1 - step),
                                        "weight", json_figure(weight)));
    }
    json_put(&out, "attention", attention);
    return out || error_memory(error) ? out : NULL;
}

json_t *explain(Ops *ops, const Model *model, const float *weights, const Panel *panel,
                const Origins *origins, Error *error) {
    const Job *job = &model->job;
    Explainer e = {.ops = ops,
                   .model = model,
                   .steps = job->lookback + job->horizon,
                   .columns = model->fit.feature_count,
                   .outputs = model_outputs(model)};
    bool ok = copy_windows(&e, panel, origins, error) && start(&e, weights, error) &&
              predict(&e, &e.plain, e.windows, error);
    json_t *out = ok ? describe(&e, error) : NULL;
    predictor_destroy(e.predictor);
    ops_release(ops, &e.device_windows);
    for (Group group = 0; group < GROUP_COUNT; group++) {
        free(e.plain.selections[group]);
    }
    free(e.plain.prediction);
    free(e.plain.attention);
    free(e.moved);
    free(e.origins);
    free(e.blanked);
    free(e.windows);
    return out;
}
