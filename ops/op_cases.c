#include "ops/op_cases.h"

#include <glib.h>
#include <stdlib.h>

#include "ops/ops_private.h"

static const Variables variables = {4, {0, 5, 0, 300}};

static Tensor make(CaseRun *t, DType type, Shape shape) {
    return t->tensors[t->count++] = ops_allocate(t->ops, type, shape);
}

/* Fills x with numbers from `low` up to `high`, which are whole ones if x holds integers or
 * `whole`. */
static Tensor fill(CaseRun *t, Tensor x, float low, float high, bool whole) {
    int64_t count = tensor_count(x);
    float *values = g_new(float, count);
    for (int64_t i = 0; i < count; i++) {
        float share =
            (float)(hash_next(hash_next((uint32_t)t->count, (uint32_t)x.offset), (uint32_t)i) >>
                    12) /
            (1 << 20);
        float value = low + share * (high - low);
        if (x.type == DTYPE_I32) {
            ((int32_t *)values)[i] = (int32_t)value;
        } else if (x.type == DTYPE_F32) {
            values[i] = whole ? floorf(value) : value;
        } else {
            ((uint16_t *)values)[i] =
                (uint16_t)(hash_next(1, (uint32_t)i) & 0xbfff); /* below 2 in size */
        }
    }
    ops_upload(t->ops, x, tensor_wrap(values, x.type, tensor_shape(x)));
    g_free(values);
    return x;
}

static Tensor random_within(CaseRun *t, float limit, Shape shape) {
    return fill(t, make(t, DTYPE_F32, shape), -limit, limit, false);
}

#define RANDOM(...) random_within(t, 1, SHAPE(__VA_ARGS__))
#define ROWS (t->size.steps * t->size.windows)
#define WIDTH (t->size.width)

static Tensor opaque(CaseRun *t, int64_t size) {
    t->opaque[t->count] = true;
    return make(t, DTYPE_F32, SHAPE(size));
}

static Tensor make_clock(CaseRun *t) {
    Clock clock = {.step = 7, .seed = 3};
    Shape shape = SHAPE(sizeof clock / sizeof(int32_t));
    t->opaque[t->count] = true; /* its rates show in what they do */
    Tensor tensor = make(t, DTYPE_I32, shape);
    ops_upload(t->ops, tensor, tensor_wrap(&clock, DTYPE_I32, shape));
    return tensor;
}

static Dropout make_dropout(CaseRun *t) {
    return (Dropout){make_clock(t), 0.25f, 2, t->size.windows, 5, 3};
}

/* Some reals lie beyond the tables' ends. */
static Tensor make_values(CaseRun *t) {
    Tensor values = random_within(t, 11, SHAPE(variables.count, ROWS));
    for (int v = 0; v < variables.count; v++) {
        if (variables.categories[v]) {
            fill(t, tensor_select(values, 0, v), 0, (float)variables.categories[v], true);
        }
    }
    return values;
}

static void try_copy(CaseRun *t) {
    Shape shape = SHAPE(t->size.steps, t->size.windows, WIDTH);
    for (DType type = DTYPE_F32; type <= DTYPE_BF16; type++) {
        t->opaque[t->count] = true;
        Tensor x = tensor_swap(fill(t, make(t, type, shape), -1, 1, false), 0, 2);
        ops_copy(t->ops, &(CopyArgs){make(t, DTYPE_F32, tensor_shape(x)), x});
    }
}

static void try_sums(CaseRun *t) {
    Tensor x = RANDOM(ROWS, WIDTH);
    ops_zero(t->ops, &(ZeroArgs){tensor_narrow(RANDOM(ROWS + 2, WIDTH), 0, 1, ROWS)});
    ops_add(t->ops, &(AddArgs){RANDOM(ROWS, WIDTH), x});
    ops_sum_rows(t->ops, &(SumRowsArgs){RANDOM(WIDTH), x});
    ops_square_sum(t->ops, &(SquareSumArgs){RANDOM(1), x});
}

/* A GPU leaves a product to cuBLAS if it is deep or large. Many rows make it large anyway. */
static int64_t deep_for(const CaseRun *t) {
    return ROWS < 4096 ? 259 : 19;
}

static void try_gemm(CaseRun *t) {
    const int64_t depth = deep_for(t);
    Tensor x = tensor_narrow(RANDOM(ROWS, depth + 3), 1, 1, depth);
    Tensor weight = RANDOM(WIDTH, depth);
    Tensor y = RANDOM(ROWS, WIDTH);
    ops_gemm(t->ops, &(GemmArgs){y, x, tensor_transpose(weight), RANDOM(WIDTH)});
    ops_gemm(t->ops, &(GemmArgs){RANDOM(WIDTH, depth), tensor_transpose(y), x, .accumulate = true});
    ops_gemm(t->ops, &(GemmArgs){tensor_narrow(RANDOM(ROWS, depth + 1), 1, 1, depth), y, weight});
}

/* As attention does: the members of the batch are interleaved. */
static void try_batched_gemm(CaseRun *t) {
    enum { QUERIES = 3 };
    Tensor x = tensor_swap(RANDOM(t->size.steps, t->size.windows, WIDTH), 0, 1);
    Tensor scores = RANDOM(t->size.windows, QUERIES, t->size.steps);
    Tensor probes = tensor_swap(RANDOM(QUERIES, t->size.windows, WIDTH), 0, 1);
    ops_gemm(t->ops, &(GemmArgs){scores, probes, tensor_transpose(x)});
    ops_gemm(t->ops, &(GemmArgs){x, tensor_transpose(scores), probes, .accumulate = true});
}

/* A shallow product and a deep one, which a GPU makes in different ways. */
static void try_epilogue(CaseRun *t) {
    Dropout dropout = make_dropout(t);
    const int64_t depths[] = {37, deep_for(t)};
    for (int i = 0; i < 2; i++) {
        int64_t depth = depths[i];
        Epilogue bend = {.elu = true, .context = RANDOM(t->size.windows, WIDTH)};
        GemmArgs a = {.then = &bend};
        a.a = random_within(t, 1 / sqrtf((float)depth), SHAPE(ROWS, depth));
        a.b = RANDOM(depth, WIDTH);
        a.bias = RANDOM(WIDTH);
        a.out = RANDOM(ROWS, WIDTH);
        ops_gemm(t->ops, &a);
        Epilogue unbend = {.elu_output = a.out, .dropout = dropout, .d_bias = RANDOM(WIDTH)};
        a.then = &unbend;
        a.out = RANDOM(ROWS, WIDTH);
        ops_gemm(t->ops, &a);
    }
}

/* Branches of unequal lengths and sizes, which all add to one late sum. */
static void try_branches(CaseRun *t) {
    enum { BRANCHES = 20, DEPTH = 7 };
    const Epilogue sum = {.d_bias = RANDOM(WIDTH)};
    Tensor x = RANDOM(ROWS, DEPTH);
    Tensor weight = RANDOM(DEPTH, WIDTH);
    Tensor y = RANDOM(ROWS + BRANCHES, WIDTH);
    Tensor z = RANDOM(ROWS + BRANCHES, WIDTH);
    ops_fork(t->ops);
    for (int64_t i = 0; i < BRANCHES; i++) {
        int64_t first = ROWS * i * i / BRANCHES / BRANCHES;
        int64_t rows = ROWS * (i + 1) * (i + 1) / BRANCHES / BRANCHES - first;
        GemmArgs a = {.out = tensor_narrow(y, 0, first, rows),
                      .a = tensor_narrow(x, 0, first, rows),
                      .b = weight,
                      .then = &sum};
        ops_branch(t->ops);
        for (int64_t turn = 0; rows > 0 && turn <= i % 2; turn++) {
            ops_gemm(t->ops, &a);
            ops_add(t->ops, &(AddArgs){tensor_narrow(z, 0, first, rows), a.out});
        }
    }
    ops_join(t->ops);
}

static void try_dropout(CaseRun *t) {
    DropoutArgs args = {.dropout = make_dropout(t)};
    args.x = RANDOM(ROWS, WIDTH);
    args.out = RANDOM(ROWS, WIDTH);
    ops_dropout(t->ops, &args);
    ops_dropout(t->ops, &(DropoutArgs){args.x, args.x, args.dropout});
}

static void try_gate(CaseRun *t) {
    enum { INPUTS = 3 };
    GateBackwardArgs a;
    Tensor *full[] = {&a.forward.out, &a.forward.skip, &a.d};
    Tensor *vectors[] = {&a.forward.scale, &a.forward.shift, &a.d_scale, &a.d_shift};
    for (int i = 0; i < 4; i++) {
        *vectors[i] = RANDOM(WIDTH);
    }
    for (int i = 0; i < 3; i++) {
        *full[i] = RANDOM(ROWS, WIDTH);
    }
    a.forward.x = RANDOM(ROWS, INPUTS);
    a.forward.weight = RANDOM(2 * WIDTH, INPUTS);
    a.forward.bias = RANDOM(2 * WIDTH);
    a.forward.gates = RANDOM(ROWS, 2 * WIDTH);
    a.forward.moments = RANDOM(ROWS, 2);
    a.d_bias = RANDOM(2 * WIDTH);
    ops_gate(t->ops, &a.forward);
    ops_gate_backward(t->ops, &a);
}

static void try_softmax(CaseRun *t) {
    enum { HEADS = 2 };
    int64_t queries = t->size.steps < WIDTH ? t->size.steps : WIDTH;
    SoftmaxArgs forward = {random_within(t, 4, SHAPE(t->size.windows, HEADS, queries, WIDTH)),
                           .scale = 0.7f};
    forward.mean = RANDOM(t->size.windows, queries, WIDTH);
    ops_softmax(t->ops, &forward);
    ops_softmax_backward(t->ops,
                         &(SoftmaxBackwardArgs){forward, RANDOM(t->size.windows, queries, WIDTH)});
}

static void try_lookup(CaseRun *t) {
    int64_t rows = variables_basis_rows(&variables, variables.count);
    LookupBackwardArgs a = {{.values = make_values(t), .variables = &variables}};
    a.forward.out = RANDOM(ROWS, WIDTH);
    a.forward.table = RANDOM(rows, WIDTH);
    a.forward.bias = RANDOM(WIDTH);
    a.forward.elu = true;
    a.forward.context = RANDOM(t->size.windows, WIDTH);
    a.d = RANDOM(ROWS, WIDTH);
    a.d_table = RANDOM(rows, WIDTH);
    a.d_bias = RANDOM(WIDTH);
    ops_lookup(t->ops, &a.forward);
    ops_lookup_backward(t->ops, &a);
}

static void try_mix(CaseRun *t) {
    int64_t rows = variables_table_rows(&variables, variables.count);
    MixBackwardArgs a = {{.values = make_values(t), .variables = &variables}};
    a.forward.out = RANDOM(ROWS, WIDTH);
    a.forward.table = RANDOM(rows, WIDTH);
    a.forward.weights = RANDOM(ROWS, variables.count);
    a.forward.dropout = make_dropout(t);
    a.d = RANDOM(ROWS, WIDTH);
    a.d_table = RANDOM(rows, WIDTH);
    a.d_weights = RANDOM(ROWS, variables.count);
    ops_mix(t->ops, &a.forward);
    ops_mix_backward(t->ops, &a);
}

static LstmWeights make_lstm_weights(CaseRun *t) {
    LstmWeights weights;
    weights.input = random_within(t, 1 / sqrtf((float)WIDTH), SHAPE(4 * WIDTH, WIDTH));
    weights.state = random_within(t, 1 / sqrtf((float)WIDTH), SHAPE(4 * WIDTH, WIDTH));
    weights.bias = RANDOM(4 * WIDTH);
    return weights;
}

static void try_lstm(CaseRun *t) {
    LstmBackwardArgs a = {{.weights = make_lstm_weights(t)}};
    LstmArgs *f = &a.forward;
    Tensor *sequences[] = {&f->y, &f->x, &a.d_y, &a.d_x};
    Tensor *states[] = {&f->h, &f->c, &f->last_c, &a.d_h, &a.d_c};
    for (int i = 0; i < 4; i++) {
        *sequences[i] = RANDOM(ROWS, WIDTH);
    }
    for (int i = 0; i < 5; i++) {
        *states[i] = RANDOM(t->size.windows, WIDTH);
    }
    a.d_weights = make_lstm_weights(t);
    f->packed = opaque(t, ops_lstm_packed_size(t->ops, WIDTH));
    ops_lstm_pack(t->ops, &(LstmPackArgs){f->packed, f->weights});
    for (int training = 0; training < 2; training++) {
        f->training = training;
        f->y = RANDOM(ROWS, WIDTH);
        f->reserve = opaque(
            t, ops_lstm_reserve_size(t->ops, t->size.steps, t->size.windows, WIDTH, f->training));
        ops_lstm(t->ops, f);
    }
    ops_lstm_backward(t->ops, &a);
}

static void try_gather(CaseRun *t) {
    enum { ORIGINS = 1000 };
    GatherArgs a = {.dropout = make_dropout(t), .variables = &variables, .shift = -2};
    Tensor all = fill(t, make(t, DTYPE_I32, SHAPE(ORIGINS)), 2, ORIGINS, true);
    a.origins = make(t, DTYPE_I32, SHAPE(t->size.windows));
    a.source =
        tensor_narrow(RANDOM(ORIGINS + t->size.steps, variables.count + 2), 1, 1, variables.count);
    a.out = RANDOM(variables.count, ROWS);
    Tensor places = make(t, DTYPE_I32, SHAPE(t->size.windows));
    ops_sample(t->ops, &(SampleArgs){a.origins, places, all, a.dropout.clock});
    ops_gather(t->ops, &a);
}

static void try_pinball(CaseRun *t) {
    PinballArgs a = {.labels = RANDOM(t->size.steps, t->size.windows)};
    fill(t, tensor_narrow(tensor_select(a.labels, 0, 0), 0, 0, t->size.windows / 2), NAN, NAN,
         false);
    a.prediction = RANDOM(ROWS, WIDTH);
    a.anchor = RANDOM(t->size.steps, WIDTH);
    a.quantiles = fill(t, make(t, DTYPE_F32, SHAPE(WIDTH)), 0, 1, false);
    a.count = RANDOM(1);
    a.loss = RANDOM(1);
    a.d = RANDOM(ROWS, WIDTH);
    ops_count_labels(t->ops, &(CountLabelsArgs){a.count, a.labels});
    ops_pinball(t->ops, &a);
}

/* The second step's gradient is not finite, and must change nothing. */
static void try_adam(CaseRun *t) {
    AdamArgs a = {.clock = make_clock(t)};
    Tensor *vectors[] = {&a.weights, &a.average, &a.moment, &a.gradient};
    for (int i = 0; i < 4; i++) {
        *vectors[i] = RANDOM(ROWS * WIDTH);
    }
    a.variance = fill(t, make(t, DTYPE_F32, SHAPE(ROWS * WIDTH)), 0.01f, 1, false);
    AdvanceArgs advance = {a.clock, .loss = RANDOM(1), .settings = {0.5f, 0.1f, 1, 0.9f, 3, 20}};
    for (int step = 0; step < 3; step++) {
        advance.squares = fill(t, make(t, DTYPE_F32, SHAPE(2)), step == 1 ? NAN : 1, 4, false);
        ops_advance(t->ops, &advance);
        ops_adam(t->ops, &a);
    }
}

const OpCase op_cases[] = {
    {"copy", try_copy},
    {"zero, add, sum_rows, square_sum", try_sums},
    {"gemm", try_gemm, true},
    {"batched gemm", try_batched_gemm, true},
    {"epilogue", try_epilogue, true},
    {"branches", try_branches},
    {"dropout", try_dropout},
    {"gate", try_gate, true},
    {"softmax", try_softmax},
    {"lookup", try_lookup},
    {"mix", try_mix},
    {"lstm", try_lstm, true},
    {"sample, gather", try_gather},
    {"count_labels, pinball", try_pinball},
    {"advance, adam", try_adam},
    {0},
};

void op_cases_free(CaseRun *trial) {
    while (trial->count > 0) {
        ops_release(trial->ops, &trial->tensors[--trial->count]);
    }
}
