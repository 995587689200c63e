#include "forecast/diagnose/gradients.h"

#include <glib.h>
#include <string.h>

#include "base/text.h"
#include "forecast/source.h"
#include "forecast/weights.h"

enum { RESULT_COUNT = 3 + GROUP_COUNT };

typedef struct Case {
    TensorFile file;
    ModelShape shape;
    int64_t batch, steps;
    Network *network;
    float *weights, *values, *gradient;
    Tensor labels;
    int32_t *origins, *places;
    float *results[RESULT_COUNT];
} Case;

static void read_variables(Variables *variables, const TensorFile *file, const char *group) {
    for (int i = 0; i < MAX_VARIABLES; i++) {
        Tensor table = tensor_file_find(file, name_of("embed.%s.%d.table", group, i).text);
        Tensor weight = tensor_file_find(file, name_of("embed.%s.%d.weight", group, i).text);
        if (tensor_is_none(table) && tensor_is_none(weight)) {
            break;
        }
        variables->categories[variables->count++] = (int32_t)table.shape[0];
    }
}

static bool read_shape(Case *c, Error *error) {
    const char *heads = tensor_file_get(&c->file, "heads");
    Tensor labels = tensor_file_find(&c->file, "input.labels");
    json_t *quantiles = tensor_file_get_json(&c->file, "quantiles");
    ModelShape *s = &c->shape;
    for (size_t q = 0; q < json_array_size(quantiles) && q < MAX_QUANTILES; q++) {
        s->quantiles[s->quantile_count++] = (float)json_number_value(json_array_get(quantiles, q));
    }
    json_decref(quantiles);
    int64_t head_count = 0;
    if (!heads || !text_to_integer(&head_count, heads) || labels.rank != 2) {
        return error_input(error, "it needs input.labels, and the metadata heads and quantiles");
    }
    s->heads = (int)head_count;
    s->hidden = (int)tensor_file_find(&c->file, "head.weight").shape[1];
    s->lookback = (int)tensor_file_find(&c->file, "input.observed.0").shape[1];
    s->horizon = (int)labels.shape[1];
    read_variables(&s->statics, &c->file, "static");
    read_variables(&s->observed, &c->file, "observed");
    read_variables(&s->known, &c->file, "known");
    c->batch = labels.shape[0];
    c->steps = s->lookback + s->horizon;
    return true;
}

static bool find_input(Tensor *input, const Case *c, Name name, DType type, int64_t count,
                       Error *error) {
    *input = tensor_file_find(&c->file, name.text);
    return (tensor_count(*input) == count && input->type == type) ||
           error_input(error, "%s is missing, or of the wrong type or shape", name.text);
}

/* Each window gets its own rows of the panel. The input's `steps` start at the window's `first`. */
static bool read_group(Case *c, int column, const char *group, const Variables *variables,
                       int64_t first, int64_t steps, Error *error) {
    int columns = source_columns(&c->shape);
    for (int v = 0; v < variables->count; v++) {
        int32_t categories = variables->categories[v];
        Name name = name_of("input.%s.%d", group, v);
        Tensor x;
        if (!find_input(&x, c, name, categories ? DTYPE_I32 : DTYPE_F32, c->batch * steps, error)) {
            return false;
        }
        for (int64_t i = 0; i < c->batch * steps; i++) {
            float value = categories ? (float)tensor_integers(&x)[i] : tensor_floats(&x)[i];
            if (categories && (value < 0 || value >= (float)categories)) {
                return error_input(error, "%s holds a category that has no row", name.text);
            }
            c->values[(i / steps * c->steps + first + i % steps) * columns + column + v] = value;
        }
    }
    return true;
}

static bool read_inputs(Case *c, Error *error) {
    const ModelShape *s = &c->shape;
    int64_t rows = c->batch * c->steps;
    c->values = g_new0(float, rows *source_columns(s));
    c->origins = g_new(int32_t, c->batch);
    c->places = g_new(int32_t, c->batch);
    if (!find_input(&c->labels, c, name_of("input.labels"), DTYPE_F32, c->batch * s->horizon,
                    error)) {
        return false;
    }
    for (int64_t w = 0; w < c->batch; w++) {
        c->origins[w] = (int32_t)(w * c->steps + s->lookback - 1);
        c->places[w] = (int32_t)w;
    }
    int statics = s->statics.count;
    return read_group(c, 0, "static", &s->statics, s->lookback - 1, 1, error) &&
           read_group(c, statics, "observed", &s->observed, 0, s->lookback, error) &&
           read_group(c, statics + s->observed.count, "known", &s->known, 0, c->steps, error);
}

static bool read_case(Case *c, const char *path, Error *error) {
    if (!tensor_file_read(&c->file, path, error)) {
        return false;
    }
    bool ok = read_shape(c, error) && (c->network = network_create(&c->shape, error));
    if (ok) {
        c->weights = g_new0(float, params_size(&c->network->params));
        ok = weights_read(c->weights, &c->file, "", c->network, error) && read_inputs(c, error);
    }
    return ok || error_prefix(error, "%s", path);
}

static bool add_result(TensorFile *out, float **host, Engine *e, const char *name, Tensor result,
                       Shape shape, Error *error) {
    *host = g_new(float, shape_count(shape));
    for (int64_t i = 0; i < shape_count(shape); i++) {
        (*host)[i] = 1; /* the weight of a variable that has no rival */
    }
    Tensor tensor = tensor_wrap(*host, DTYPE_F32, shape);
    tensor_file_add(out, name, tensor);
    return tensor_is_none(result) || ops_download(e->ops, tensor, result, error);
}

static bool write_results(Case *c, Engine *e, const char *path, Error *error) {
    const ModelShape *s = &c->shape;
    const Outputs *o = &e->outputs;
    const struct {
        const char *name;
        Tensor tensor;
        Shape shape;
    } results[RESULT_COUNT] = {
        {"loss", engine_loss(e), SHAPE(1)},
        {"prediction", o->prediction, tensor_shape(o->prediction)},
        {"attention", o->attention, tensor_shape(o->attention)},
        {"selection.static", o->selections[GROUP_STATIC], SHAPE(c->batch, s->statics.count)},
        {"selection.past", o->selections[GROUP_PAST],
         SHAPE(c->batch, s->lookback, s->observed.count + s->known.count)},
        {"selection.future", o->selections[GROUP_FUTURE],
         SHAPE(c->batch, s->horizon, s->known.count)},
    };
    TensorFile out = {0};
    c->gradient = g_new(float, tensor_count(e->gradient));
    bool ok = ops_download(e->ops, tensor_wrap(c->gradient, DTYPE_F32, tensor_shape(e->gradient)),
                           e->gradient, error);
    for (int i = 0; ok && i < RESULT_COUNT; i++) {
        ok = add_result(&out, &c->results[i], e, results[i].name, results[i].tensor,
                        results[i].shape, error);
    }
    if (ok) {
        weights_add(&out, "gradient.", c->network, c->gradient);
        ok = tensor_file_write(&out, path, error);
    }
    tensor_file_free(&out);
    return ok;
}

static bool run_case(Ops *ops, Case *c, const char *path, Error *error) {
    Tensor anchor;
    if (!find_input(&anchor, c, name_of("input.anchor"), DTYPE_F32,
                    (int64_t)c->shape.horizon * c->shape.quantile_count, error)) {
        return false;
    }
    HostSource host = {.values = c->values,
                       .labels = tensor_floats(&c->labels),
                       .rows = c->batch * c->steps,
                       .windows = c->batch};
    SharedSource source = source_share(ops, &c->shape, &host);
    Shape flat = SHAPE(params_size(&c->network->params));
    EngineOptions options = {.batch = c->batch,
                             .source = source.views,
                             .weights = ops_share(ops, tensor_wrap(c->weights, DTYPE_F32, flat)),
                             .anchor = tensor_floats(&anchor),
                             .training = true,
                             .predictions = true,
                             .explanations = true};
    Engine *engine = engine_create(ops, c->network, &options, error);
    bool ok = engine != NULL;
    if (ok) {
        ops_upload(ops, engine->origins, tensor_wrap(c->origins, DTYPE_I32, SHAPE(c->batch)));
        ops_upload(ops, engine->places, tensor_wrap(c->places, DTYPE_I32, SHAPE(c->batch)));
        engine_prepare(engine);
        engine_shards(engine);
        engine_finish(engine);
        ok = write_results(c, engine, path, error);
    }
    engine_destroy(engine);
    ops_unshare(ops, &options.weights);
    source_unshare(ops, &source);
    return ok;
}

bool gradients_run(Ops *ops, const char *case_path, const char *out_path, Error *error) {
    Case c = {0};
    bool ok = read_case(&c, case_path, error) && run_case(ops, &c, out_path, error);
    for (int i = 0; i < RESULT_COUNT; i++) {
        g_free(c.results[i]);
    }
    g_free(c.weights);
    g_free(c.values);
    g_free(c.places);
    g_free(c.gradient);
    g_free(c.origins);
    network_destroy(c.network);
    tensor_file_free(&c.file);
    return ok;
}
