/* Small whole numbers are exact in bfloat16, so every way to multiply must give the exact sums. */
#include "ops/ops.h"
#include "tests/unit.h"

enum { MOST = 600, MARGIN = 3, ROOM = (MOST + MARGIN) * (MOST + MARGIN) };

static float a[ROOM], b[ROOM], bias[MOST], out[ROOM], wanted[ROOM];

static void fill(float *x, int64_t count, uint32_t *seed) {
    for (int64_t i = 0; i < count; i++) {
        x[i] = (float)(draw(seed, 15) - 7);
    }
}

/* A matrix whose lines have a margin that must be left alone. */
static Tensor view(float *x, int64_t rows, int64_t columns, bool transposed) {
    int64_t lines = transposed ? columns : rows;
    int64_t length = transposed ? rows : columns;
    Tensor whole = tensor_wrap(x, DTYPE_F32, SHAPE(lines, length + MARGIN));
    Tensor inside = tensor_narrow(whole, 1, 0, length);
    return transposed ? tensor_transpose(inside) : inside;
}

static float element(const Tensor *x, int64_t row, int64_t column) {
    return tensor_floats(x)[row * x->strides[0] + column * x->strides[1]];
}

static void multiply_plainly(const GemmArgs *g) {
    memcpy(wanted, out, sizeof out);
    for (int64_t r = 0; r < g->out.shape[0]; r++) {
        for (int64_t c = 0; c < g->out.shape[1]; c++) {
            float *sum = &wanted[r * g->out.strides[0] + c];
            *sum = g->accumulate ? *sum : tensor_is_none(g->bias) ? 0 : bias[c];
            for (int64_t k = 0; k < g->a.shape[1]; k++) {
                *sum += element(&g->a, r, k) * element(&g->b, k, c);
            }
        }
    }
}

static void check_products(Precision precision) {
    static const int64_t heights[] = {1, 15, 16, 17, 32, 48, 70};
    static const int64_t sizes[] = {5, 63, 64, 65, 81, 96, 512, 513, MOST};
    Error error;
    Ops *ops = ops_open(&(OpsOptions){.threads = 1, .precision = precision}, &error);
    assert_non_null(ops);
    uint32_t seed = 0;
    fill(a, ROOM, &seed);
    fill(b, ROOM, &seed);
    fill(bias, MOST, &seed);
    for (int trial = 0; trial < 100; trial++) {
        int64_t rows = heights[draw(&seed, COUNT_OF(heights))];
        int64_t columns = sizes[draw(&seed, COUNT_OF(sizes))];
        int64_t depth = sizes[draw(&seed, COUNT_OF(sizes))];
        GemmArgs g = {.out = view(out, rows, columns, false),
                      .a = view(a, rows, depth, trial & 1),
                      .b = view(b, depth, columns, trial & 2),
                      .accumulate = trial % 3 == 0};
        if (trial % 3 == 1) {
            g.bias = tensor_wrap(bias, DTYPE_F32, SHAPE(columns));
        }
        fill(out, rows * (columns + MARGIN), &seed);
        multiply_plainly(&g);
        ops_gemm(ops, &g);
        assert_true(ops_status(ops, &error));
        for (int64_t i = 0; i < (rows + 32) * (columns + MARGIN); i++) {
            assert_true(out[i] == wanted[i]);
        }
    }
    ops_close(ops);
}

TEST(products_of_every_shape_and_layout_are_exact_in_fp32) {
    check_products(PRECISION_FP32);
}

TEST(products_of_every_shape_and_layout_are_exact_in_bf16) {
    check_products(PRECISION_BF16);
}

RUN_TESTS(CASE(products_of_every_shape_and_layout_are_exact_in_fp32),
          CASE(products_of_every_shape_and_layout_are_exact_in_bf16))
