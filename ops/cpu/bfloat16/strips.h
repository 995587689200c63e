/* Products in bfloat16 with float32 sums. A tile is 16 vectors. For the operands a lane holds a
 * pair of neighbours in depth, so a tile is 16 rows of a, or 16 columns of b, by 32 of depth. A
 * strip is two tiles side by side, for the whole depth. A kernel multiplies a strip of each. */
#pragma once

#include "base/macros.h"
#include "ops/cpu/kernels/vector.h"
#include "ops/cpu/product.h"

enum {
    TILE_DEPTH = 2 * LANES,
    STRIP = 2 * LANES,
    STRIPS_LEAST = 64, /* from this size on, b's padded tiles fit in its float32 panels' room */
};

typedef struct Tile {
    float vectors[LANES][LANES];
} Tile;

/* Up to 32 rows of 32 sums. */
typedef struct Sums {
    float *out;
    const float *start;
    int64_t out_down, start_down, rows;
} Sums;

typedef struct StripKernel {
    int64_t group; /* it rounds the rows up to a multiple of this, which divides 16 */
    void (*multiply)(Sums s, const Tile *a, const Tile *b, int64_t depth);
} StripKernel;

void strips_pack(float *packed, Matrix b, int64_t depth, int64_t columns);
void strips_run(const StripKernel *kernel, const Product *whole, float *scratch);
