/* The public ops. Each checks its operands, here and for every device, and then calls the back end.
 */
#include <inttypes.h>

#include "base/date.h"
#include "ops/ops_private.h"

#define OP_NAME(name, Args) #name,
static const char *const op_names[OP_COUNT] = {OPS_LIST(OP_NAME)};

const char *op_name(Op op) {
    return op_names[op];
}

int64_t variables_basis_rows(const Variables *variables, int count) {
    int64_t rows = 0;
    for (int i = 0; i < count; i++) {
        rows += basis_rows(variables->categories[i]);
    }
    return rows;
}

int64_t variables_table_rows(const Variables *variables, int count) {
    int64_t rows = 0;
    for (int i = 0; i < count; i++) {
        rows += table_rows(variables->categories[i]);
    }
    return rows;
}

typedef enum Layout { ANY, DENSE, ROWS, MATRIX } Layout;

typedef struct Check {
    Ops *ops;
    Op op;
} Check;

static void require(Check *check, bool holds, const char *name, const Tensor *tensor,
                    const char *need) {
    if (!holds && !ops_failed(check->ops)) {
        error_set(&check->ops->stream.error, "%s: %s is %s, but must be %s", op_names[check->op],
                  name, tensor_describe(*tensor).text, need);
    }
}

static bool has_shape(const Tensor *tensor, const Shape *shape) {
    bool same = tensor->rank == shape->rank;
    for (int i = 0; same && i < shape->rank; i++) {
        same = tensor->shape[i] == shape->sizes[i];
    }
    return same;
}

static void expect(Check *check, const char *name, const Tensor *tensor, Layout layout, DType type,
                   Shape shape) {
    if (!tensor->storage || tensor->type != type || !has_shape(tensor, &shape)) {
        require(check, false, name, tensor, tensor_describe(tensor_wrap(NULL, type, shape)).text);
        return;
    }
    require(check, tensor_count(*tensor) > 0, name, tensor, "not empty");
    require(check, tensor->device == check->ops->info.device, name, tensor, "on the op's device");
    MatrixLayout matrix;
    if (layout == DENSE) {
        require(check, tensor_is_contiguous(*tensor), name, tensor, "contiguous");
    } else if (layout == ROWS) {
        require(check, tensor_matrix_layout(&matrix, *tensor) && !matrix.transposed, name, tensor,
                "contiguous along its rows");
    } else if (layout == MATRIX) {
        require(check, tensor_matrix_layout(&matrix, *tensor), name, tensor,
                "a view that a leading dimension and a transpose flag can express");
    }
}

#define EXPECT(member, layout, type, shape) expect(check, #member, &a->member, layout, type, shape)
#define FLOATS(member, ...) EXPECT(member, DENSE, DTYPE_F32, SHAPE(__VA_ARGS__))
#define LIKE(member, other) EXPECT(member, DENSE, DTYPE_F32, tensor_shape(a->other))
#define INTEGERS(member) EXPECT(member, DENSE, DTYPE_I32, SHAPE(a->member.shape[0]))
#define CLOCK(member) EXPECT(member, DENSE, DTYPE_I32, SHAPE(sizeof(Clock) / sizeof(int32_t)))
#define GIVEN(member) (!tensor_is_none(a->member))
#define REQUIRE(holds, member, need) require(check, holds, #member, &a->member, need)

static bool divides(int64_t part, int64_t whole) {
    return part > 0 && whole % part == 0;
}

static void check_copy(Check *check, const CopyArgs *a) {
    bool widens = a->x.type == DTYPE_F16 || a->x.type == DTYPE_BF16;
    DType type = widens && a->out.type == DTYPE_F32 ? DTYPE_F32 : a->x.type;
    EXPECT(x, ANY, a->x.type, tensor_shape(a->x));
    EXPECT(out, ANY, type, tensor_shape(a->x));
    check->ops->counters.layout_copies++;
    check->ops->counters.layout_copy_bytes += tensor_count(a->out) * (int64_t)dtype_size(type);
}

static void check_zero(Check *check, const ZeroArgs *a) {
    EXPECT(out, DENSE, a->out.type, tensor_shape(a->out));
}

static void check_add(Check *check, const AddArgs *a) {
    LIKE(x, x);
    LIKE(out, x);
}

static void check_sum_rows(Check *check, const SumRowsArgs *a) {
    FLOATS(x, a->x.shape[0], a->x.shape[1]);
    FLOATS(out, a->x.shape[1]);
}

static void check_mask(Check *check, const Dropout *a, int64_t rows) {
    if (a->rate > 0) {
        CLOCK(clock);
        REQUIRE(a->rate < 1 && divides(a->windows, rows), clock,
                "used with a rate below 1, on whole time steps");
    }
}

static void check_epilogue(Check *check, const Epilogue *a, const Tensor *out) {
    int64_t rows = out->shape[0];
    int64_t columns = out->shape[1];
    expect(check, "out", out, DENSE, DTYPE_F32, SHAPE(rows, columns));
    if (GIVEN(context)) {
        FLOATS(context, a->context.shape[0], columns);
        REQUIRE(a->elu && divides(a->context.shape[0], rows), context,
                "one row for each window, before an ELU");
    }
    if (GIVEN(elu_output)) {
        FLOATS(elu_output, rows, columns);
    }
    if (GIVEN(d_bias)) {
        FLOATS(d_bias, columns);
    }
    check_mask(check, &a->dropout, rows);
}

static Shape batched(const Tensor *out, int64_t rows, int64_t columns) {
    return out->rank == 3 ? SHAPE(out->shape[0], rows, columns) : SHAPE(rows, columns);
}

static void check_gemm(Check *check, const GemmArgs *a) {
    int first = a->out.rank == 3;
    int64_t rows = a->out.shape[first];
    int64_t columns = a->out.shape[first + 1];
    int64_t depth = a->a.shape[first + 1];
    EXPECT(out, ROWS, DTYPE_F32, batched(&a->out, rows, columns));
    EXPECT(a, MATRIX, DTYPE_F32, batched(&a->out, rows, depth));
    EXPECT(b, MATRIX, DTYPE_F32, batched(&a->out, depth, columns));
    REQUIRE(!first || a->out.shape[0] == 1 || a->out.strides[0] >= columns, out,
            "a batch whose members do not overlap");
    if (GIVEN(bias)) {
        FLOATS(bias, columns);
        REQUIRE(!a->accumulate && !first, bias, "none in an accumulating or batched product");
    }
    if (a->then) {
        check_epilogue(check, a->then, &a->out);
    }
    check->ops->counters.multiply_adds += tensor_count(a->out) * depth;
}

static void check_dropout(Check *check, const DropoutArgs *a) {
    FLOATS(x, a->x.shape[0], a->x.shape[1]);
    LIKE(out, x);
    check_mask(check, &a->dropout, a->x.shape[0]);
}

static void check_gate(Check *check, const GateArgs *a) {
    int64_t rows = a->out.shape[0];
    int64_t width = a->out.shape[1];
    FLOATS(out, rows, width);
    FLOATS(skip, rows, width);
    FLOATS(x, rows, a->x.shape[1]);
    FLOATS(weight, 2 * width, a->x.shape[1]);
    FLOATS(bias, 2 * width);
    FLOATS(gates, rows, 2 * width);
    FLOATS(moments, rows, 2);
    FLOATS(scale, width);
    FLOATS(shift, width);
    if (check->op == OP_gate) {
        check->ops->counters.multiply_adds += rows * tensor_count(a->weight);
    }
}

static void check_gate_backward(Check *check, const GateBackwardArgs *a) {
    check_gate(check, &a->forward);
    LIKE(d, forward.out);
    LIKE(d_scale, forward.scale);
    LIKE(d_shift, forward.shift);
    FLOATS(d_bias, a->forward.gates.shape[1]);
}

static void check_softmax(Check *check, const SoftmaxArgs *a) {
    const int64_t *size = a->x.shape;
    FLOATS(x, size[0], size[1], size[2], size[3]);
    REQUIRE(size[2] <= size[3], x, "no more queries than keys");
    if (GIVEN(mean) || size[1] > 1) {
        FLOATS(mean, size[0], size[2], size[3]);
    }
}

static void check_softmax_backward(Check *check, const SoftmaxBackwardArgs *a) {
    const int64_t *size = a->forward.x.shape;
    check_softmax(check, &a->forward);
    FLOATS(d_mean, size[0], size[2], size[3]);
}

static void check_lookup(Check *check, const LookupArgs *a) {
    int count = a->variables->count;
    check_epilogue(check, &(Epilogue){.elu = a->elu, .context = a->context}, &a->out);
    FLOATS(table, variables_basis_rows(a->variables, count), a->out.shape[1]);
    FLOATS(bias, a->out.shape[1]);
    EXPECT(values, ROWS, DTYPE_F32, SHAPE(count, a->out.shape[0]));
}

static void check_lookup_backward(Check *check, const LookupBackwardArgs *a) {
    check_lookup(check, &a->forward);
    LIKE(d, forward.out);
    LIKE(d_table, forward.table);
    LIKE(d_bias, forward.bias);
}

static void check_mix(Check *check, const MixArgs *a) {
    int count = a->variables->count;
    FLOATS(out, a->out.shape[0], a->out.shape[1]);
    FLOATS(table, variables_table_rows(a->variables, count), a->out.shape[1]);
    EXPECT(values, ROWS, DTYPE_F32, SHAPE(count, a->out.shape[0]));
    if (GIVEN(weights)) {
        FLOATS(weights, a->out.shape[0], count);
    }
    check_mask(check, &a->dropout, a->out.shape[0]);
}

static void check_mix_backward(Check *check, const MixBackwardArgs *a) {
    check_mix(check, &a->forward);
    LIKE(d, forward.out);
    LIKE(d_table, forward.table);
    if (GIVEN(forward.weights) || GIVEN(d_weights)) {
        LIKE(d_weights, forward.weights);
    }
}

static void check_lstm_weights(Check *check, const LstmWeights *a, int64_t width) {
    FLOATS(input, 4 * width, width);
    FLOATS(state, 4 * width, width);
    FLOATS(bias, 4 * width);
}

static void check_lstm_pack(Check *check, const LstmPackArgs *a) {
    int64_t width = a->weights.input.shape[1];
    check_lstm_weights(check, &a->weights, width);
    FLOATS(packed, ops_lstm_packed_size(check->ops, width));
}

static void check_lstm(Check *check, const LstmArgs *a) {
    int64_t windows = a->h.shape[0];
    int64_t width = a->h.shape[1];
    FLOATS(h, windows, width);
    LIKE(c, h);
    LIKE(last_c, h);
    FLOATS(x, a->x.shape[0], width);
    LIKE(y, x);
    REQUIRE(divides(windows, a->x.shape[0]), x, "whole time steps");
    check_lstm_pack(check, &(LstmPackArgs){a->packed, a->weights});
    if (!ops_failed(check->ops)) {
        int64_t steps = a->x.shape[0] / windows;
        FLOATS(reserve, ops_lstm_reserve_size(check->ops, steps, windows, width, a->training));
    }
    check->ops->counters.multiply_adds +=
        tensor_count(a->x) * width * (check->op == OP_lstm ? 8 : 16);
}

static void check_lstm_backward(Check *check, const LstmBackwardArgs *a) {
    check_lstm(check, &a->forward);
    REQUIRE(a->forward.training, forward.reserve, "from a training pass");
    LIKE(d_y, forward.y);
    LIKE(d_x, forward.x);
    LIKE(d_h, forward.h);
    LIKE(d_c, forward.c);
    check_lstm_weights(check, &a->d_weights, a->forward.h.shape[1]);
}

static void check_sample(Check *check, const SampleArgs *a) {
    INTEGERS(out);
    EXPECT(places, DENSE, DTYPE_I32, tensor_shape(a->out));
    INTEGERS(origins);
    CLOCK(clock);
}

static void check_gather(Check *check, const GatherArgs *a) {
    int64_t count = a->variables ? a->variables->count : a->out.shape[0];
    INTEGERS(origins);
    EXPECT(out, ROWS, DTYPE_F32, SHAPE(count, a->out.shape[1]));
    EXPECT(source, ROWS, DTYPE_F32, SHAPE(a->source.shape[0], count));
    REQUIRE(divides(a->origins.shape[0], a->out.shape[1]), out, "whole time steps");
    check_mask(check, &a->dropout, a->out.shape[1]);
}

static void check_count_labels(Check *check, const CountLabelsArgs *a) {
    LIKE(labels, labels);
    FLOATS(count, 1);
}

static void check_pinball(Check *check, const PinballArgs *a) {
    int64_t horizon = a->anchor.shape[0];
    int64_t quantiles = a->anchor.shape[1];
    FLOATS(anchor, horizon, quantiles);
    FLOATS(prediction, a->prediction.shape[0], quantiles);
    REQUIRE(divides(horizon, a->prediction.shape[0]), prediction, "whole time steps");
    if (GIVEN(labels) && horizon > 0) {
        EXPECT(labels, ROWS, DTYPE_F32, SHAPE(horizon, a->prediction.shape[0] / horizon));
        FLOATS(quantiles, quantiles);
        FLOATS(count, 1);
        FLOATS(loss, 1);
        LIKE(d, prediction);
    }
}

static void check_square_sum(Check *check, const SquareSumArgs *a) {
    LIKE(x, x);
    FLOATS(out, 1);
}

static void check_advance(Check *check, const AdvanceArgs *a) {
    CLOCK(clock);
    LIKE(squares, squares);
    FLOATS(loss, 1);
}

static void check_adam(Check *check, const AdamArgs *a) {
    LIKE(weights, weights);
    LIKE(average, weights);
    LIKE(moment, weights);
    LIKE(variance, weights);
    LIKE(gradient, weights);
    CLOCK(clock);
}

/* A back end that queues its work times each launch itself. */
static bool is_timed(const Ops *ops) {
    return ops->profiling && !ops->backend.fork;
}

static double start(Ops *ops, Op op) {
    ops->stream.op = op;
    return is_timed(ops) ? clock_monotonic() : 0;
}

static void finish(Ops *ops, Op op, double started) {
    ops->counters.calls[op]++;
    if (is_timed(ops)) {
        ops->counters.seconds[op] += clock_monotonic() - started;
    }
    if (ops_failed(ops)) {
        error_prefix(&ops->stream.error, "%s", op_names[op]);
    }
}

#define DEFINE_OP(name, Args)                                                                      \
    void ops_##name(Ops *ops, const Args *args) {                                                  \
        check_##name(&(Check){ops, OP_##name}, args);                                              \
        if (!ops_failed(ops) && !ops->rehearsing) {                                                \
            double started = start(ops, OP_##name);                                                \
            ops->backend.kernels->name(&ops->stream, args);                                        \
            finish(ops, OP_##name, started);                                                       \
        }                                                                                          \
    }
OPS_LIST(DEFINE_OP)
