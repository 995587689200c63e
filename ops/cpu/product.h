/* A matrix product on the CPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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

/* A stream has this many floats of scratch memory, which operands are packed into. */
enum { PRODUCT_SCRATCH_FLOATS = 192 * 1024 };

/* One way to multiply, for products whose depth and columns are both at least `least`. */
typedef struct Multiplier {
    int64_t least;
    void (*pack)(float *packed, Matrix b, int64_t depth, int64_t columns);
    void (*run)(const Product *product, float *scratch);
} Multiplier;

extern const Multiplier amx_multiplier, dot_multiplier;
