#include <stdio.h>

#include "forecast/diagnose/workload.h"
#include "tests/unit.h"

typedef struct Bench {
    Ops *ops;
    Workload workload;
    Rig rig;
} Bench;

/* Long enough to have several shards, and several blocks in each. */
static Bench open_bench(int threads) {
    Error error;
    ModelShape shape = {
        20, 2, 150, 3, 2, {0.2f, 0.7f}, {3, {4, 0, 2}}, {2, {0, 3}}, {3, {5, 0, 2}}};
    Bench b = {.ops = ops_open(&(OpsOptions){.threads = threads}, &error),
               .workload = {.shape = shape, .batch = 40, .dropout = 0.3f}};
    workload_fill(&b.workload);
    assert_true(rig_open(&b.rig, b.ops, &b.workload, &error));
    return b;
}

static void close_bench(Bench *b) {
    assert_true(ops_status(b->ops, &(Error){0}));
    rig_close(&b->rig, b->ops);
    workload_empty(&b->workload);
    ops_close(b->ops);
}

static double loss_of(Engine *engine) {
    engine_prepare(engine);
    engine_shards(engine);
    engine_finish(engine);
    return *(float *)tensor_data(engine_loss(engine));
}

/* Each weight is moved along its own gradient, where the change of loss stands out most. */
TEST(gradients_match_finite_differences_with_dropout_on) {
    Bench b = open_bench(2);
    Engine *engine = b.rig.trainer->engine;
    const Params *params = &b.rig.network->params;
    trainer_step(b.rig.trainer);
    for (int64_t i = 0; i < b.workload.source.windows * 3; i++) { /* away from the loss's kink */
        ((float *)b.workload.source.labels)[i] = i % 2 ? 4 : -4;
    }
    loss_of(engine);
    size_t bytes = sizeof(float) * (size_t)params_size(params);
    Tensor gradient = tensor_wrap(memcpy(malloc(bytes), tensor_data(engine->gradient), bytes),
                                  DTYPE_F32, SHAPE(params_size(params)));
    int checked = 0;
    for (const Weight *w = params->weights; w < params->weights + params->count; w++) {
        Tensor view = params_view(params, w->param, engine->options.weights);
        const float *g = tensor_data(params_view(params, w->param, gradient));
        double norm = 0;
        double losses[3] = {0};
        for (int64_t i = 0; i < tensor_count(view); i++) {
            norm = hypot(norm, g[i]);
        }
        for (int side = 0; side < 3 && norm > 2e-4; side++) {
            for (int64_t i = 0; i < tensor_count(view); i++) {
                tensor_floats(&view)[i] += (float)((side == 1 ? -0.016 : 0.008) * g[i] / norm);
            }
            losses[side] = side < 2 ? loss_of(engine) : 0;
        }
        if (norm > 2e-4 &&
            (checked++, fabs((losses[0] - losses[1]) / 0.016 - norm) > 0.02 * norm + 3e-5)) {
            fail_msg("%s: %g by differences, %g by the backward pass", w->name.text,
                     (losses[0] - losses[1]) / 0.016, norm);
        }
    }
    assert_true(checked > params->count / 2);
    free(gradient.storage);
    close_bench(&b);
}

TEST(a_step_allocates_nothing_and_copies_no_layout) {
    Bench b = open_bench(2);
    OpsCounters before = ops_counters(b.ops);
    trainer_step(b.rig.trainer);
    OpsCounters after = ops_counters(b.ops);
    assert_int_equal(after.calls[OP_advance], before.calls[OP_advance] + 1);
    assert_int_equal(after.allocations, before.allocations);
    assert_int_equal(after.layout_copies, before.layout_copies);
    close_bench(&b);
}

TEST(batches_and_dropout_do_not_depend_on_the_threads) {
    Clock clocks[2];
    for (int i = 0; i < 2; i++) {
        Bench b = open_bench(1 + 2 * i);
        for (int step = 0; step < 5; step++) {
            trainer_step(b.rig.trainer);
        }
        assert_true(trainer_read_clock(&clocks[i], b.rig.trainer, &(Error){0}));
        close_bench(&b);
    }
    assert_float_equal(clocks[0].loss_sum, clocks[1].loss_sum, 1e-5);
}

TEST(a_step_that_is_not_finite_is_counted_and_changes_nothing) {
    Bench b = open_bench(2);
    Trainer *trainer = b.rig.trainer;
    size_t bytes = sizeof(float) * (size_t)tensor_count(trainer->vectors[0]);
    char *before = malloc(bytes * TRAINER_VECTOR_COUNT);
    Clock clock;
    trainer_step(trainer);
    for (int i = 0; i < TRAINER_VECTOR_COUNT; i++) {
        memcpy(before + i * bytes, tensor_data(trainer->vectors[i]), bytes);
    }
    for (int64_t i = 0; i < b.workload.source.rows; i++) {
        ((float *)b.workload.source.values)[i * 8 + 3] = NAN;
    }
    trainer_step(trainer);
    assert_true(trainer_read_clock(&clock, trainer, &(Error){0}));
    assert_int_equal(clock.step, 2);
    assert_int_equal(clock.skipped, 1);
    for (int i = 0; i < TRAINER_VECTOR_COUNT; i++) {
        assert_memory_equal(before + i * bytes, tensor_data(trainer->vectors[i]), bytes);
    }
    free(before);
    close_bench(&b);
}

TEST(the_rate_warms_up_and_decays_and_the_gradient_is_clipped) {
    AdamSettings settings = {0.1f, 0.5f, 2, 0.9f, 9, 1000};
    Clock clock = {0};
    clock_advance(&clock, &settings, 64, 1);
    assert_float_equal(clock.learning_rate, 0.01, 1e-6);
    assert_float_equal(clock.gradient_scale, 0.25, 1e-6);
    assert_float_equal(clock.weight_kept, 0.995, 1e-6);
    assert_float_equal(clock.average_share, 1, 1e-6);
    assert_float_equal(learning_rate_at(&settings, 500), 0.05, 1e-6);
}

RUN_TESTS(CASE(gradients_match_finite_differences_with_dropout_on),
          CASE(a_step_allocates_nothing_and_copies_no_layout),
          CASE(batches_and_dropout_do_not_depend_on_the_threads),
          CASE(a_step_that_is_not_finite_is_counted_and_changes_nothing),
          CASE(the_rate_warms_up_and_decays_and_the_gradient_is_clipped))
