#include "model/trainer.h"

#include <glib.h>

#define CLOCK_SHAPE SHAPE(sizeof(Clock) / sizeof(int32_t))

Trainer *trainer_create(Ops *ops, const Network *network, const TrainerOptions *options,
                        Error *error) {
    Trainer *t = g_new(Trainer, 1);
    *t = (Trainer){.ops = ops, .options = *options};
    for (int i = 0; i < TRAINER_VECTOR_COUNT; i++) {
        t->vectors[i] = ops_allocate(ops, DTYPE_F32, SHAPE(params_size(&network->params)));
    }
    t->clock = ops_allocate(ops, DTYPE_I32, CLOCK_SHAPE);
    t->squares = ops_allocate(ops, DTYPE_F32, SHAPE(ops_info(ops)->streams));
    EngineOptions engine = {.batch = options->batch,
                            .source = options->source,
                            .weights = t->vectors[TRAINER_WEIGHTS],
                            .anchor = options->anchor,
                            .training = true,
                            .clock = t->clock,
                            .dropout = options->dropout,
                            .forgetting = options->forgetting};
    t->engine = engine_create(ops, network, &engine, error);
    if (!t->engine) {
        trainer_destroy(t);
        return NULL;
    }
    return t;
}

void trainer_destroy(Trainer *t) {
    if (!t) {
        return;
    }
    ops_forget(t->ops, &t->recording);
    engine_destroy(t->engine);
    for (int i = 0; i < TRAINER_VECTOR_COUNT; i++) {
        ops_release(t->ops, &t->vectors[i]);
    }
    ops_release(t->ops, &t->clock);
    ops_release(t->ops, &t->squares);
    g_free(t);
}

void trainer_start(Trainer *t, const float *weights, uint32_t seed) {
    Tensor host = tensor_wrap((float *)weights, DTYPE_F32, tensor_shape(t->vectors[0]));
    ops_upload(t->ops, t->vectors[TRAINER_WEIGHTS], host);
    ops_upload(t->ops, t->vectors[TRAINER_AVERAGE], host);
    ops_zero(t->ops, &(ZeroArgs){t->vectors[TRAINER_MOMENT]});
    ops_zero(t->ops, &(ZeroArgs){t->vectors[TRAINER_VARIANCE]});
    trainer_write_clock(t, &(Clock){.seed = seed});
}

/* The part of a flat vector that goes with one of `squares`. */
static Tensor part_of(const Trainer *t, Tensor vector, int index) {
    vector = tensor_narrow(vector, 0, 0, t->vectors[TRAINER_WEIGHTS].shape[0]);
    return vector_part(vector, index, (int)t->squares.shape[0]);
}

static void norm_task(Ops *stream, void *context, int index) {
    const Trainer *t = context;
    Tensor gradient = part_of(t, t->engine->gradient, index);
    if (tensor_count(gradient) > 0) {
        ops_square_sum(stream, &(SquareSumArgs){tensor_narrow(t->squares, 0, index, 1), gradient});
    }
}

static void update_task(Ops *stream, void *context, int index) {
    const Trainer *t = context;
    AdamArgs args = {.weights = part_of(t, t->vectors[TRAINER_WEIGHTS], index),
                     .average = part_of(t, t->vectors[TRAINER_AVERAGE], index),
                     .moment = part_of(t, t->vectors[TRAINER_MOMENT], index),
                     .variance = part_of(t, t->vectors[TRAINER_VARIANCE], index),
                     .gradient = part_of(t, t->engine->gradient, index),
                     .clock = t->clock};
    if (tensor_count(args.weights) > 0) {
        ops_adam(stream, &args);
    }
}

static void step(Ops *ops, void *context) {
    Trainer *t = context;
    int parts = (int)t->squares.shape[0];
    ops_sample(ops, &(SampleArgs){.out = t->engine->origins,
                                  .places = t->engine->places,
                                  .origins = t->options.origins,
                                  .clock = t->clock});
    engine_prepare(t->engine);
    engine_shards(t->engine);
    engine_finish(t->engine);
    ops_parallel(ops, parts, norm_task, t);
    ops_advance(ops, &(AdvanceArgs){t->clock, t->squares, engine_loss(t->engine), t->options.adam});
    ops_parallel(ops, parts, update_task, t);
}

void trainer_step(Trainer *trainer) {
    ops_replay(trainer->ops, &trainer->recording, step, trainer);
}

bool trainer_read_clock(Clock *clock, Trainer *t, Error *error) {
    return ops_download(t->ops, tensor_wrap(clock, DTYPE_I32, CLOCK_SHAPE), t->clock, error);
}

void trainer_write_clock(Trainer *t, const Clock *clock) {
    ops_upload(t->ops, t->clock, tensor_wrap((Clock *)clock, DTYPE_I32, CLOCK_SHAPE));
}
