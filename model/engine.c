#include "model/engine.h"

#include <glib.h>

#include "base/macros.h"
#include "model/tables.h"

/* Fewer windows than this do not repay the summing of another copy of the gradient. */
enum { LEAST_WORKER_WINDOWS = 4 };

/* With this many windows and steps, a sliding pass needs less of the arena than a plain one. */
enum { LEAST_SLIDING = 4 };

/* A fixed range of the batch, so that sums do not depend on which thread came first. */
struct Worker {
    int64_t first, count;
    Arena arena;
    Tensor gradient; /* the last two regions; the first worker's is a view of the engine's */
    NetworkState state;
};

/* One embedding, and the one or two selections that read it. */
struct TableTask {
    VariableTable uses[2];
    int use_count;
    Arena arena;
};

Tensor vector_part(Tensor vector, int index, int count) {
    int64_t size = ROUND_UP(CEIL_DIV(vector.shape[0], count), ARENA_ALIGNMENT);
    int64_t first = MIN(index * size, vector.shape[0]);
    return tensor_narrow(vector, 0, first, MIN(size, vector.shape[0] - first));
}

static Pass pass_of(Ops *stream, Engine *e, Arena *arena, const Worker *worker) {
    const int64_t *sizes = e->network->params.sizes;
    int64_t tables = sizes[REGION_TABLES];
    int64_t shards = sizes[REGION_SHARDS];
    return (Pass){
        .ops = stream,
        .arena = arena,
        .values = {tensor_narrow(e->options.weights, 0, 0, tables),
                   tensor_narrow(e->options.weights, 0, tables, shards), e->derived},
        .gradients = {tensor_narrow(e->gradient, 0, 0, tables),
                      tensor_narrow(worker->gradient, 0, 0, shards),
                      tensor_narrow(worker->gradient, 0, shards, sizes[REGION_DERIVED])},
        .training = e->options.training,
    };
}

static void gather_labels(Ops *stream, Engine *e) {
    ops_gather(stream, &(GatherArgs){e->labels, e->options.source.labels, .origins = e->places});
    ops_count_labels(stream, &(CountLabelsArgs){e->label_count, e->labels});
}

/* The LSTMs come first, as the longest tasks; then the variables; then all the small things. */
static void prepare_task(Ops *stream, void *context, int index) {
    Engine *e = context;
    Pass pass = pass_of(stream, e, NULL, e->workers);
    if (index < LSTM_COUNT) {
        lstm_pack(&pass, e->packed[index], &e->network->lstms[index]);
    } else if (index < LSTM_COUNT + e->table_count) {
        TableTask *task = &e->tables[index - LSTM_COUNT];
        pass.arena = &task->arena;
        task->arena.used = 0;
        ops_fork(stream);
        for (int i = 0; i < task->use_count; i++) {
            ops_branch(stream);
            table_forward(&pass, &task->uses[i], e->knots);
        }
        ops_join(stream);
    } else {
        for (int group = 0; group < GROUP_COUNT; group++) {
            fold_forward(&pass, &e->network->selections[group]);
        }
        if (e->options.training) {
            gather_labels(stream, e);
        }
    }
}

void engine_prepare(Engine *engine) {
    ops_parallel(engine->ops, LSTM_COUNT + engine->table_count + 1, prepare_task, engine);
}

/* The shard's windows of a tensor whose `dimension` runs over the batch. */
static Tensor shard_of(const Pass *pass, Tensor x, int dimension) {
    return tensor_narrow(x, dimension, pass->first_slot, pass->windows);
}

static Tensor gather(Pass *pass, const Engine *e, Group group) {
    const Variables *variables = &e->network->selections[group].variables;
    int64_t steps = network_steps(e->network, group);
    bool future = group == GROUP_FUTURE;
    bool shared = group == GROUP_PAST && pass->sliding; /* as one long window */
    int64_t rows = shared ? steps + pass->windows - 1 : steps * pass->windows;
    Tensor origins = shard_of(pass, future ? e->future_origins : e->origins, 0);
    GatherArgs args = {.out = pass_take(pass, variables->count, rows),
                       .source = e->options.source.groups[group],
                       .origins = shared ? tensor_narrow(origins, 0, 0, 1) : origins,
                       .shift = future ? 1 : 1 - steps,
                       .variables = variables,
                       .dropout = pass_dropout(pass, e->network->params.dropout_sites + group)};
    args.dropout.rate = e->options.forgetting;
    ops_gather(pass->ops, &args);
    return args.out;
}

static void keep(Pass *pass, Tensor output, Tensor time_major) {
    if (!tensor_is_none(output)) {
        Shape shape = SHAPE(output.shape[1], pass->windows, output.shape[2]);
        ops_copy(pass->ops, &(CopyArgs){shard_of(pass, output, 0),
                                        tensor_swap(tensor_reshape(time_major, shape), 0, 1)});
    }
}

static void keep_outputs(Pass *pass, const Outputs *outputs, const NetworkState *state,
                         Tensor prediction) {
    keep(pass, outputs->prediction, prediction);
    for (int group = 0; group < GROUP_COUNT; group++) {
        keep(pass, outputs->selections[group], state->selections[group].mix.weights);
    }
    if (!tensor_is_none(outputs->attention)) {
        ops_copy(pass->ops,
                 &(CopyArgs){shard_of(pass, outputs->attention, 0), state->attention.weights});
    }
}

static void run_shard(Pass *pass, const Engine *e, NetworkState *state) {
    Tensor values[GROUP_COUNT];
    ops_fork(pass->ops);
    for (Group group = 0; group < GROUP_COUNT; group++) {
        ops_branch(pass->ops);
        values[group] = gather(pass, e, group);
    }
    ops_join(pass->ops);
    PinballArgs loss = {.prediction = network_forward(pass, state, e->network, values, e->packed),
                        .anchor = e->anchor};
    if (pass->training) {
        loss.labels = shard_of(pass, e->labels, 1);
        loss.quantiles = e->quantiles;
        loss.count = e->label_count;
        loss.loss = pass_gradient(pass, e->network->loss);
        loss.d = pass_take_like(pass, loss.prediction);
    }
    ops_pinball(pass->ops, &loss);
    keep_outputs(pass, &e->outputs, state, loss.prediction);
    if (pass->training) {
        network_backward(pass, state, e->network, loss.d);
    }
}

static bool can_slide(const Engine *e, const Pass *pass) {
    bool can = e->follows && MIN(pass->windows, e->network->shape.lookback) >= LEAST_SLIDING;
    for (int64_t w = 1; can && w < pass->windows; w++) {
        can = e->follows[pass->first_slot + w];
    }
    return can;
}

static void worker_task(Ops *stream, void *context, int index) {
    Engine *e = context;
    Worker *worker = &e->workers[index];
    const ModelShape *shape = &e->network->shape;
    int64_t most = ops_shard_windows(stream, shape->lookback + shape->horizon, shape->hidden);
    Pass pass = pass_of(stream, e, &worker->arena, worker);
    pass.first_slot = worker->first;
    pass.clock = e->options.clock;
    pass.dropout = e->options.dropout;
    if (pass.training) {
        ops_zero(stream, &(ZeroArgs){worker->gradient});
    }
    for (int64_t left = worker->count; left > 0; left -= pass.windows) {
        if (e->filled > 0 && pass.first_slot >= e->filled) {
            break;
        }
        pass.windows = CEIL_DIV(left, CEIL_DIV(left, most));
        pass.sliding = can_slide(e, &pass);
        worker->arena.used = 0;
        run_shard(&pass, e, &worker->state);
        pass.first_slot += pass.windows;
    }
}

void engine_shards(Engine *engine) {
    ops_parallel(engine->ops, engine->worker_count, worker_task, engine);
}

/* Also clears the gradient of the first region, which only the tasks that follow add to. */
static void sum_task(Ops *stream, void *context, int index) {
    Engine *e = context;
    int parts = ops_info(stream)->streams;
    Tensor tables = tensor_narrow(e->gradient, 0, 0, e->network->params.sizes[REGION_TABLES]);
    Tensor cleared = vector_part(tables, index, parts);
    Tensor sum = vector_part(e->workers[0].gradient, index, parts);
    if (tensor_count(cleared) > 0) {
        ops_zero(stream, &(ZeroArgs){cleared});
    }
    for (int i = 1; i < e->worker_count && tensor_count(sum) > 0; i++) {
        ops_add(stream, &(AddArgs){sum, vector_part(e->workers[i].gradient, index, parts)});
    }
}

static void tables_backward_task(Ops *stream, void *context, int index) {
    Engine *e = context;
    Pass pass = pass_of(stream, e, NULL, e->workers);
    if (index == e->table_count) {
        ops_fork(stream);
        for (int group = 0; group < GROUP_COUNT; group++) {
            ops_branch(stream);
            fold_backward(&pass, &e->network->selections[group]);
        }
        ops_join(stream);
        return;
    }
    pass.arena = &e->tables[index].arena;
    for (int i = 0; i < e->tables[index].use_count; i++) {
        table_backward(&pass, &e->tables[index].uses[i], e->knots);
    }
}

void engine_finish(Engine *engine) {
    ops_parallel(engine->ops, ops_info(engine->ops)->streams, sum_task, engine);
    ops_combine(engine->ops, engine->workers[0].gradient);
    ops_parallel(engine->ops, engine->table_count + 1, tables_backward_task, engine);
}

Tensor engine_loss(const Engine *engine) {
    return params_view(&engine->network->params, engine->network->loss, engine->gradient);
}

static Tensor floats(Engine *e, Shape shape, const float *values) {
    Tensor tensor = ops_allocate(e->ops, DTYPE_F32, shape);
    if (values) {
        ops_upload(e->ops, tensor, tensor_wrap((float *)values, DTYPE_F32, shape));
    }
    return tensor;
}

static void allocate_inputs(Engine *e) {
    const ModelShape *shape = &e->network->shape;
    float knots[2 * KNOT_COUNT];
    knots_fill(knots, KNOT_COUNT, 0);
    e->knots = floats(e, SHAPE(KNOT_COUNT, 2), knots);
    e->anchor = floats(e, SHAPE(shape->horizon, shape->quantile_count), e->options.anchor);
    e->derived = floats(e, SHAPE(e->network->params.sizes[REGION_DERIVED]), NULL);
    for (int i = 0; i < LSTM_COUNT; i++) {
        e->packed[i] = floats(e, SHAPE(ops_lstm_packed_size(e->ops, shape->hidden)), NULL);
    }
    e->origins = ops_allocate(e->ops, DTYPE_I32, SHAPE(e->options.batch));
    e->future_origins =
        e->options.training ? e->origins : ops_allocate(e->ops, DTYPE_I32, SHAPE(e->options.batch));
}

static void allocate_training(Engine *e) {
    const ModelShape *shape = &e->network->shape;
    const int64_t *sizes = e->network->params.sizes;
    int64_t summed = sizes[REGION_SHARDS] + sizes[REGION_DERIVED];
    e->quantiles = floats(e, SHAPE(shape->quantile_count), shape->quantiles);
    e->places = ops_allocate(e->ops, DTYPE_I32, SHAPE(e->options.batch));
    e->labels = floats(e, SHAPE(shape->horizon, e->options.batch), NULL);
    e->label_count = floats(e, SHAPE(1), NULL);
    e->gradient = floats(e, SHAPE(sizes[REGION_TABLES] + summed), NULL);
    e->workers[0].gradient = tensor_narrow(e->gradient, 0, sizes[REGION_TABLES], summed);
    for (int i = 1; i < e->worker_count; i++) {
        e->workers[i].gradient = floats(e, SHAPE(summed), NULL);
    }
}

static void allocate_outputs(Engine *e) {
    const ModelShape *s = &e->network->shape;
    int64_t batch = e->options.batch;
    if (e->options.predictions) {
        e->outputs.prediction = floats(e, SHAPE(batch, s->horizon, s->quantile_count), NULL);
    }
    if (!e->options.explanations) {
        return;
    }
    e->outputs.attention = floats(e, SHAPE(batch, s->horizon, s->lookback + s->horizon), NULL);
    for (Group group = 0; group < GROUP_COUNT; group++) {
        int count = e->network->selections[group].variables.count;
        if (count > 1) {
            Shape shape = SHAPE(batch, network_steps(e->network, group), count);
            e->outputs.selections[group] = floats(e, shape, NULL);
        }
    }
}

static VariableTable table_of(const Network *network, Group group, int variable) {
    return (VariableTable){&network->selections[group], variable,
                           .embedding = network->embeddings[group][variable]};
}

/* Where this rank's windows start, or the next rank's. Only training is shared among ranks. */
static int64_t first_slot(const Ops *ops, const EngineOptions *options, int next) {
    return ranks_share(options->training ? ops_ranks(ops) : NULL, options->batch, next);
}

static void share_out(Engine *e) {
    const ModelShape *shape = &e->network->shape;
    int64_t first = first_slot(e->ops, &e->options, 0);
    int64_t count = first_slot(e->ops, &e->options, 1) - first;
    for (int i = 0; i < e->worker_count; i++) {
        e->workers[i].first = first + count * i / e->worker_count;
        e->workers[i].count = first + count * (i + 1) / e->worker_count - e->workers[i].first;
    }
    for (int i = 0; i < e->table_count; i++) {
        TableTask *task = &e->tables[i];
        int known = i - shape->observed.count;
        int constant = known - shape->known.count;
        task->uses[task->use_count++] = constant >= 0 ? table_of(e->network, GROUP_STATIC, constant)
                                                      : table_of(e->network, GROUP_PAST, i);
        if (known >= 0 && constant < 0) {
            task->uses[task->use_count++] = table_of(e->network, GROUP_FUTURE, known);
        }
    }
}

static void size_arenas(Engine *e) {
    bool was_rehearsing = ops_is_rehearsing(e->ops);
    ops_rehearse(e->ops, true);
    engine_prepare(e);
    engine_shards(e);
    if (e->options.training) {
        engine_finish(e);
    }
    ops_rehearse(e->ops, was_rehearsing);
    for (int i = 0; i < e->worker_count; i++) {
        arena_commit(&e->workers[i].arena, e->ops);
    }
    for (int i = 0; i < e->table_count; i++) {
        arena_commit(&e->tables[i].arena, e->ops);
    }
}

Engine *engine_create(Ops *ops, const Network *network, const EngineOptions *options,
                      Error *error) {
    const ModelShape *shape = &network->shape;
    int64_t windows = first_slot(ops, options, 1) - first_slot(ops, options, 0);
    int workers = (int)CLAMP(windows / LEAST_WORKER_WINDOWS, 1, ops_info(ops)->streams);
    int tables = shape->statics.count + shape->observed.count + shape->known.count;
    Engine *e = g_new(Engine, 1);
    *e = (Engine){.ops = ops,
                  .network = network,
                  .options = *options,
                  .workers = g_new0(Worker, workers),
                  .tables = g_new0(TableTask, tables),
                  .worker_count = workers,
                  .table_count = tables};
    share_out(e);
    allocate_inputs(e);
    allocate_outputs(e);
    if (options->training) {
        allocate_training(e);
    }
    size_arenas(e);
    if (!ops_status(ops, error)) {
        engine_destroy(e);
        return NULL;
    }
    return e;
}

void engine_destroy(Engine *e) {
    if (!e) {
        return;
    }
    if (e->options.training) {
        e->future_origins = TENSOR_NONE;
    }
    Tensor *owned[] = {
        &e->origins,           &e->future_origins,  &e->gradient,    &e->derived,
        &e->packed[ENCODER],   &e->packed[DECODER], &e->knots,       &e->anchor,
        &e->quantiles,         &e->labels,          &e->label_count, &e->outputs.prediction,
        &e->outputs.attention, &e->places};
    for (int i = 0; i < COUNT_OF(owned); i++) {
        ops_release(e->ops, owned[i]);
    }
    for (int group = 0; group < GROUP_COUNT; group++) {
        ops_release(e->ops, &e->outputs.selections[group]);
    }
    for (int i = 0; i < e->worker_count; i++) {
        arena_free(&e->workers[i].arena, e->ops);
        if (i > 0) {
            ops_release(e->ops, &e->workers[i].gradient);
        }
    }
    for (int i = 0; i < e->table_count; i++) {
        arena_free(&e->tables[i].arena, e->ops);
    }
    g_free(e->workers);
    g_free(e->tables);
    g_free(e);
}
