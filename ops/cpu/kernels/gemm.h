/* The matrix product, for the GEMM op and the LSTM. */
#pragma once

#include "ops/cpu/kernels/kernels.h"

/* Element (r, c) is data[r * down + c * across]. One of the two strides is 1. */
typedef struct Matrix {
    const float *data;
    int64_t down, across;
} Matrix;

/* out = a b + bias, or out += a b. Every element is summed in order of depth, whatever the other
 * sizes, so a window's result does not depend on the windows beside it. */
typedef struct Product {
    int64_t rows, columns, depth;
    float *out;
    int64_t out_down;
    Matrix a, b;
    const float *packed_b; /* replaces b */
    const float *bias;
    bool accumulate;
} Product;

#define gemm_run VARIANT_OF(gemm_run)
#define gemm_pack VARIANT_OF(gemm_pack)

void gemm_run(Stream *stream, const Product *product);

/* Lays b out as the panels that the inner loop reads, for a b that is used many times. */
void gemm_pack(float *packed, Matrix b, int64_t depth, int64_t columns);

INLINE int64_t gemm_packed_size(int64_t depth, int64_t columns) {
    return depth * ROUND_UP(columns, LANES);
}
