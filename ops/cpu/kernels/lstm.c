/* Only the state's product has to wait for the step before. The input's product, and in the
 * backward pass three of the four, are done for a run of steps at a time, while that run's gates
 * are in the cache. */
#include "ops/cpu/kernels/gemm.h"

enum { RUN_ROWS = 256 };

typedef struct Lstm {
    int64_t steps, windows, width, run;
    int64_t size; /* of one step's state */
    const float *input_forward, *state_forward, *input_backward, *state_backward;
    /* [kept steps, windows, 4 * width] and [kept steps, windows, width]. Training keeps every step;
     * prediction reuses the room of one run. */
    float *gates, *cells;
    int64_t kept;
} Lstm;

static int64_t run_steps(int64_t windows) {
    return CEIL_DIV(RUN_ROWS, windows);
}

static int64_t kept_steps(int64_t steps, int64_t windows, bool training) {
    return training ? steps : MIN(steps, run_steps(windows));
}

int64_t VARIANT_OF(cpu_lstm_packed_size)(Stream *stream, int64_t width) {
    (void)stream;
    return 2 * gemm_packed_size(width, 4 * width) + 2 * gemm_packed_size(4 * width, width);
}

int64_t VARIANT_OF(cpu_lstm_reserve_size)(Stream *stream, int64_t steps, int64_t windows,
                                          int64_t width, bool training) {
    (void)stream;
    return kept_steps(steps, windows, training) * windows * 5 * width;
}

KERNEL(lstm_pack, LstmPackArgs) {
    int64_t width = a->weights.input.shape[1];
    int64_t forward = gemm_packed_size(width, 4 * width);
    int64_t backward = gemm_packed_size(4 * width, width);
    const float *weights[] = {DATA(weights.input), DATA(weights.state)};
    for (int i = 0; i < 2; i++) {
        gemm_pack(stream, DATA(packed) + i * forward, (Matrix){weights[i], 1, width}, width,
                  4 * width);
        gemm_pack(stream, DATA(packed) + 2 * forward + i * backward, (Matrix){weights[i], width, 1},
                  4 * width, width);
    }
}

static Lstm lstm_of(const LstmArgs *a) {
    Lstm l = {.windows = a->h.shape[0], .width = a->h.shape[1], .size = tensor_count(a->h)};
    l.steps = a->x.shape[0] / l.windows;
    l.run = run_steps(l.windows);
    l.kept = kept_steps(l.steps, l.windows, a->training);
    l.input_forward = DATA(packed);
    l.state_forward = l.input_forward + gemm_packed_size(l.width, 4 * l.width);
    l.input_backward = l.state_forward + gemm_packed_size(l.width, 4 * l.width);
    l.state_backward = l.input_backward + gemm_packed_size(4 * l.width, l.width);
    l.gates = DATA(reserve);
    l.cells = l.gates + l.kept * 4 * l.size;
    return l;
}

/* out[rows, columns] = x[rows, depth] * packed + bias; with no bias, out += the product. */
static void project(Stream *stream, float *out, const float *x, const float *packed,
                    const float *bias, int64_t rows, int64_t depth, int64_t columns) {
    gemm_run(stream, &(Product){.rows = rows,
                                .columns = columns,
                                .depth = depth,
                                .out = out,
                                .out_down = columns,
                                .a = {x, depth, 1},
                                .packed_b = packed,
                                .bias = bias,
                                .accumulate = !bias});
}

/* The gates are replaced by their activations. */
INLINE void cells_forward(const Lstm *l, float *h, float *cell, float *gates, const float *before,
                          const int64_t width) {
    for (int64_t w = 0; w < l->windows; w++) {
        float *row = gates + w * 4 * width;
        FOR_VECTORS(c, n, width, {
            Vec input = vec_sigmoid(vec_load(row + c, n));
            Vec forget = vec_sigmoid(vec_load(row + width + c, n));
            Vec candidate = vec_tanh(vec_load(row + 2 * width + c, n));
            Vec next = forget * vec_load(before + w * width + c, n) + input * candidate;
            vec_store(row + c, input, n);
            vec_store(row + width + c, forget, n);
            vec_store(row + 2 * width + c, candidate, n);
            vec_store(cell + w * width + c, next, n);
        });
    }
    for (int64_t w = 0; w < l->windows; w++) {
        float *row = gates + (w * 4 + 3) * width;
        FOR_VECTORS(c, n, width, {
            Vec output = vec_sigmoid(vec_load(row + c, n));
            vec_store(row + c, output, n);
            vec_store(h + w * width + c, output * vec_tanh(vec_load(cell + w * width + c, n)), n);
        });
    }
}

KERNEL(lstm, LstmArgs) {
    const Lstm l = lstm_of(a);
    const float *h = DATA(h);
    const float *c = DATA(c);
    for (int64_t t = 0; t < l.steps; t++) {
        float *gates = l.gates + t % l.kept * 4 * l.size;
        float *cell = l.cells + t % l.kept * l.size;
        float *y = DATA(y) + t * l.size;
        if (t % l.run == 0) {
            project(stream, gates, DATA(x) + t * l.size, l.input_forward, DATA(weights.bias),
                    MIN(l.run, l.steps - t) * l.windows, l.width, 4 * l.width);
        }
        project(stream, gates, h, l.state_forward, NULL, l.windows, l.width, 4 * l.width);
        BY_WIDTH(l.width, cells_forward, &l, y, cell, gates, c);
        h = y;
        c = cell;
    }
    memcpy(DATA(last_c), c, (size_t)l.size * sizeof *c);
}

/* The activations of step t are replaced by the gates' gradients. d_h is used up and left zero. */
INLINE void cells_backward(const LstmBackwardArgs *a, const Lstm *l, int64_t t,
                           const int64_t width) {
    float *row = l->gates + t * 4 * l->size;
    const float *cell = l->cells + t * l->size;
    const float *before = t ? cell - l->size : DATA(forward.c);
    const float *d_y = DATA(d_y) + t * l->size;
    float *d_h = DATA(d_h);
    float *d_c = DATA(d_c);
    for (int64_t at = 0; at < l->size; at += width, row += 4 * width) {
        FOR_VECTORS(c, n, width, {
            Vec input = vec_load(row + c, n);
            Vec forget = vec_load(row + width + c, n);
            Vec candidate = vec_load(row + 2 * width + c, n);
            Vec output = vec_load(row + 3 * width + c, n);
            Vec squashed = vec_tanh(vec_load(cell + at + c, n));
            Vec d_out = (vec_load(d_h + at + c, n) + vec_load(d_y + at + c, n)) * output;
            Vec d_cell = vec_load(d_c + at + c, n) + d_out * (1 - squashed * squashed);
            Vec d_kept = d_cell * forget;
            Vec d_added = d_cell * input;
            vec_store(row + c, d_added * candidate * (1 - input), n);
            vec_store(row + width + c, d_kept * vec_load(before + at + c, n) * (1 - forget), n);
            vec_store(row + 2 * width + c, d_added * (1 - candidate * candidate), n);
            vec_store(row + 3 * width + c, d_out * squashed * (1 - output), n);
            vec_store(d_c + at + c, d_kept, n);
            vec_store(d_h + at + c, (Vec){0}, n);
        });
    }
}

/* d_weight += the gates' gradients of `steps` steps from `first`, transposed, times x. */
static void add_weight_gradient(Stream *stream, float *d_weight, const Lstm *l, const float *x,
                                int64_t first, int64_t steps) {
    gemm_run(stream, &(Product){.rows = 4 * l->width,
                                .columns = l->width,
                                .depth = steps * l->windows,
                                .out = d_weight,
                                .out_down = l->width,
                                .a = {l->gates + first * 4 * l->size, 1, 4 * l->width},
                                .b = {x, l->width, 1},
                                .accumulate = true});
}

static void run_backward(Stream *stream, const LstmBackwardArgs *a, const Lstm *l, int64_t first) {
    int64_t steps = MIN(l->run, l->steps - first);
    int64_t rows = steps * l->windows;
    float *d_gates = l->gates + first * 4 * l->size;
    project(stream, DATA(d_x) + first * l->size, d_gates, l->input_backward, NULL, rows,
            4 * l->width, l->width);
    add_weight_gradient(stream, DATA(d_weights.input), l, DATA(forward.x) + first * l->size, first,
                        steps);
    if (first == 0) {
        add_weight_gradient(stream, DATA(d_weights.state), l, DATA(forward.h), 0, 1);
        add_weight_gradient(stream, DATA(d_weights.state), l, DATA(forward.y), 1, steps - 1);
    } else {
        add_weight_gradient(stream, DATA(d_weights.state), l,
                            DATA(forward.y) + (first - 1) * l->size, first, steps);
    }
    SumRowsArgs bias = {a->d_weights.bias,
                        tensor_wrap(d_gates, DTYPE_F32, SHAPE(rows, 4 * l->width))};
    VARIANT_OF(cpu_sum_rows)(stream, &bias);
}

KERNEL(lstm_backward, LstmBackwardArgs) {
    const Lstm l = lstm_of(&a->forward);
    for (int64_t t = l.steps - 1; t >= 0; t--) {
        BY_WIDTH(l.width, cells_backward, a, &l, t);
        project(stream, DATA(d_h), l.gates + t * 4 * l.size, l.state_backward, NULL, l.windows,
                4 * l.width, l.width);
        if (t % l.run == 0) {
            run_backward(stream, a, &l, t);
        }
    }
}
