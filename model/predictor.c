#include "model/predictor.h"

#include <glib.h>

#include "base/macros.h"
#include "model/tables.h"

enum { SHARDS_PER_STREAM = 8, LARGEST_BATCH = 1024 };

int64_t predictor_batch(const Ops *ops, const Network *network, int64_t windows) {
    const ModelShape *shape = &network->shape;
    int64_t shard = ops_shard_windows(ops, shape->lookback + shape->horizon, shape->hidden);
    int64_t most = MIN(shard * SHARDS_PER_STREAM, LARGEST_BATCH) * ops_info(ops)->streams;
    windows = MAX(windows, 1);
    return CEIL_DIV(windows, CEIL_DIV(windows, most));
}

typedef struct EnginePlan {
    const Network *network;
    const EngineOptions *options;
} EnginePlan;

/* A failure sticks, and is met again. */
static void try_engine(Ops *ops, void *context) {
    const EnginePlan *plan = context;
    Error error;
    engine_destroy(engine_create(ops, plan->network, plan->options, &error));
}

/* A GPU takes a whole batch at once, so there the batch is what costs memory. A predictor takes no
 * more than half of what is left, so that there is room for the next. */
static void fit_batch(EngineOptions *options, Ops *ops, const Network *network) {
    EnginePlan plan = {.network = network, .options = options};
    while (options->batch > 1 && ops_bytes_for(ops, try_engine, &plan) > ops_memory_left(ops) / 2) {
        options->batch = CEIL_DIV(options->batch, 2);
    }
}

Predictor *predictor_create(Ops *ops, const Network *network, const PredictorOptions *options,
                            Error *error) {
    Predictor *p = g_new0(Predictor, 1);
    p->weights = ops_allocate(ops, DTYPE_F32, SHAPE(params_size(&network->params)));
    EngineOptions engine = {.batch = options->batch,
                            .source = options->source,
                            .weights = p->weights,
                            .anchor = options->anchor,
                            .predictions = true,
                            .explanations = options->explanations};
    if (ops_info(ops)->device != DEVICE_CPU) {
        fit_batch(&engine, ops, network);
    }
    p->engine = engine_create(ops, network, &engine, error);
    if (!p->engine) {
        ops_release(ops, &p->weights);
        g_free(p);
        return NULL;
    }
    return p;
}

void predictor_destroy(Predictor *p) {
    if (p) {
        ops_release(p->engine->ops, &p->weights);
        engine_destroy(p->engine);
        g_free(p);
    }
}

void predictor_load(Predictor *p, const float *weights) {
    Tensor host = tensor_wrap((float *)weights, DTYPE_F32, tensor_shape(p->weights));
    ops_upload(p->engine->ops, p->weights, host);
    engine_prepare(p->engine);
}

/* A short last batch leaves earlier origins in the other slots, where they do no harm. */
static void upload(Engine *e, Tensor out, const int32_t *origins, int64_t count, bool is_first) {
    for (int64_t slot = 0; slot == 0 || (is_first && slot < e->options.batch); slot += count) {
        int64_t part = MIN(count, e->options.batch - slot);
        ops_upload(e->ops, tensor_narrow(out, 0, slot, part),
                   tensor_wrap((int32_t *)origins, DTYPE_I32, SHAPE(part)));
    }
}

static bool download(float *host, Engine *e, Tensor output, int64_t size, int64_t first,
                     int64_t count, Error *error) {
    if (!host) {
        return true;
    }
    if (tensor_is_none(output)) { /* the weights of a selection of one */
        for (int64_t i = first * size; i < (first + count) * size; i++) {
            host[i] = 1;
        }
        return true;
    }
    return ops_download(e->ops, tensor_wrap(host + first * size, DTYPE_F32, SHAPE(count * size)),
                        tensor_narrow(output, 0, 0, count), error);
}

static bool download_all(const HostOutputs *out, Engine *e, int64_t first, int64_t count,
                         Error *error) {
    const ModelShape *s = &e->network->shape;
    int64_t horizon = s->horizon;
    bool ok = download(out->prediction, e, e->outputs.prediction, horizon * s->quantile_count,
                       first, count, error) &&
              download(out->attention, e, e->outputs.attention, horizon * (s->lookback + horizon),
                       first, count, error);
    for (Group group = 0; ok && group < GROUP_COUNT; group++) {
        int64_t size =
            network_steps(e->network, group) * e->network->selections[group].variables.count;
        ok = download(out->selections[group], e, e->outputs.selections[group], size, first, count,
                      error);
    }
    return ok;
}

bool predictor_run(const HostOutputs *out, Predictor *predictor, WindowList windows, Error *error) {
    Engine *engine = predictor->engine;
    for (int64_t first = 0; first < windows.count; first += engine->options.batch) {
        int64_t count = MIN(engine->options.batch, windows.count - first);
        upload(engine, engine->origins, windows.origins + first, count, first == 0);
        upload(engine, engine->future_origins, windows.future_origins + first, count, first == 0);
        bool is_full = count == engine->options.batch;
        engine->follows = windows.follows && is_full ? windows.follows + first : NULL;
        engine->filled = count;
        engine_shards(engine);
        if (!download_all(out, engine, first, count, error)) {
            return false;
        }
    }
    return ops_status(engine->ops, error);
}

enum { MIDPOINTS = KNOT_COUNT - 1 };

/* [2, MIDPOINTS, width]: the variable's GRN at the midpoints, and its table there. */
static Tensor compare(Engine *e, Arena *arena, Group group, int variable) {
    static const Variables one_real = {.count = 1};
    const Selection *selection = &e->network->selections[group];
    float midpoints[2 * MIDPOINTS];
    float positions[MIDPOINTS];
    knots_fill(midpoints, MIDPOINTS, 0.5);
    for (int64_t i = 0; i < MIDPOINTS; i++) {
        positions[i] = midpoints[2 * i];
    }
    arena->used = 0;
    Pass pass = {e->ops, arena, .values = {e->options.weights, [REGION_DERIVED] = e->derived}};
    Tensor knots = pass_take(&pass, MIDPOINTS, 2);
    Tensor values = pass_take(&pass, 1, MIDPOINTS);
    Tensor both = arena_take(arena, e->ops, SHAPE(2, MIDPOINTS, e->network->shape.hidden));
    ops_upload(e->ops, knots, tensor_wrap(midpoints, DTYPE_F32, SHAPE(MIDPOINTS, 2)));
    ops_upload(e->ops, values, tensor_wrap(positions, DTYPE_F32, SHAPE(MIDPOINTS)));
    VariableTable table = {selection, variable,
                           .embedding = e->network->embeddings[group][variable]};
    table_evaluate(&pass, tensor_select(both, 0, 0), &table, knots);
    Tensor rows = tensor_narrow(pass_value(&pass, selection->mix_table), 0,
                                variables_table_rows(&selection->variables, variable), KNOT_COUNT);
    ops_mix(e->ops,
            &(MixArgs){tensor_select(both, 0, 1), rows, .values = values, .variables = &one_real});
    return both;
}

bool predictor_table_error(double *worst, Predictor *predictor, Error *error) {
    Engine *e = predictor->engine;
    int64_t size = (int64_t)MIDPOINTS * e->network->shape.hidden;
    float *host = g_new(float, 2 * size);
    Arena arena = {0};
    bool ok = true;
    *worst = 0;
    for (Group group = 0; group < GROUP_COUNT; group++) {
        const Variables *variables = &e->network->selections[group].variables;
        for (int v = 0; ok && v < variables->count; v++) {
            if (variables->categories[v]) {
                continue;
            }
            if (arena.peak == 0) {
                ops_rehearse(e->ops, true);
                compare(e, &arena, group, v);
                ops_rehearse(e->ops, false);
                arena_commit(&arena, e->ops);
            }
            ok = ops_download(e->ops, tensor_wrap(host, DTYPE_F32, SHAPE(2 * size)),
                              compare(e, &arena, group, v), error);
            for (int64_t i = 0; ok && i < size; i++) {
                *worst = fmax(*worst, fabsf(host[i] - host[size + i]));
            }
        }
    }
    arena_free(&arena, e->ops);
    g_free(host);
    return ok;
}
