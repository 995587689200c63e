/* How kernels walk the rows of a matrix: a thread takes four columns at a time, and a row has only
 * as many lanes as it can keep busy.
 *
 * If every row starts on a multiple of 16 bytes, each quad is whole, and is one load or store.
 * A kernel is compiled for both cases, and BY_ALIGNMENT chooses as it starts. */
#pragma once

#include <initializer_list>

#include "ops/cuda/launch.cuh"

constexpr int QUAD = 4;

struct alignas(16) Quad {
    float v[QUAD];

    /* function(0) to function(3) */
    template <class Function> static DEVICE Quad of(Function function) {
        return {{function(0), function(1), function(2), function(3)}};
    }

    DEVICE float sum() const {
        return (v[0] + v[1]) + (v[2] + v[3]);
    }
};

#define QUAD_OPERATOR(op)                                                                          \
    static DEVICE Quad operator op(Quad a, Quad b) {                                               \
        return Quad::of([&](int i) { return a.v[i] op b.v[i]; });                                  \
    }                                                                                              \
    static DEVICE Quad operator op(Quad a, float b) {                                              \
        return Quad::of([&](int i) { return a.v[i] op b; });                                       \
    }
QUAD_OPERATOR(+)
QUAD_OPERATOR(-)
QUAD_OPERATOR(*)

static DEVICE void operator+=(Quad &sum, Quad x) {
    sum = sum + x;
}

/* Through float4, which the compiler keeps whole. */
static DEVICE Quad load_whole(const void *at) {
    const float4 x = *static_cast<const float4 *>(at);
    return {{x.x, x.y, x.z, x.w}};
}

static DEVICE void store_whole(void *at, Quad x) {
    *static_cast<float4 *>(at) = make_float4(x.v[0], x.v[1], x.v[2], x.v[3]);
}

/* A quad's place in rows of some width. Its columns past the end read as zeros. */
template <bool WHOLE> struct Place {
    int32_t column, width;

    DEVICE bool is_inside() const {
        return column < width;
    }

    DEVICE bool has(int i) const {
        return WHOLE || column + i < width;
    }

    DEVICE Quad trim(Quad x) const {
        return Quad::of([&](int i) { return has(i) ? x.v[i] : 0; });
    }

    DEVICE Quad load(const float *row) const {
        if (WHOLE) {
            return load_whole(row + column);
        }
        return Quad::of([&](int i) { return has(i) ? row[column + i] : 0; });
    }

    DEVICE void store(float *row, Quad x) const {
        if (WHOLE) {
            store_whole(row + column, x);
        } else {
            for (int i = 0; i < QUAD; i++) {
                if (has(i)) {
                    row[column + i] = x.v[i];
                }
            }
        }
    }
};

template <class Float> static DEVICE Float *row_of(Float *matrix, int32_t row, int32_t stride) {
    return matrix + (int64_t)row * stride;
}

/* Whether rows that lie `stride` apart are whole in all of these. A null pointer is. */
static inline bool are_whole(int64_t stride, std::initializer_list<const float *> matrices) {
    uintptr_t bits = (uintptr_t)(stride * FLOAT);
    for (const float *matrix : matrices) {
        bits |= (uintptr_t)matrix;
    }
    return bits % sizeof(Quad) == 0;
}

/* For a kernel with a member `whole`, and a template run_as<WHOLE>(). */
#define BY_ALIGNMENT                                                                               \
    DEVICE void run(int32_t block) const {                                                         \
        if (whole) {                                                                               \
            run_as<true>(block);                                                                   \
        } else {                                                                                   \
            run_as<false>(block);                                                                  \
        }                                                                                          \
    }

/* How a block's threads are shared out: each row gets 1 << shift neighbouring ones. */
struct Spread {
    int32_t shift;

    __host__ __device__ int32_t lanes() const {
        return 1 << shift;
    }

    /* Those that the block takes at a time. */
    __host__ __device__ int32_t rows() const {
        return BLOCK >> shift;
    }

    __host__ __device__ int32_t columns() const {
        return QUAD << shift;
    }

    DEVICE int32_t row() const {
        return (int32_t)threadIdx.x >> shift;
    }

    DEVICE int32_t column() const {
        return ((int32_t)threadIdx.x & (lanes() - 1)) * QUAD;
    }

    /* Both leave the result in all of a row's lanes. The whole warp must call them. */
    DEVICE float sum_along(float x) const {
#pragma unroll 1
        for (int distance = lanes() / 2; distance > 0; distance /= 2) {
            x += __shfl_xor_sync(~0u, x, distance);
        }
        return x;
    }

    DEVICE float max_along(float x) const {
#pragma unroll 1
        for (int distance = lanes() / 2; distance > 0; distance /= 2) {
            x = fmaxf(x, __shfl_xor_sync(~0u, x, distance));
        }
        return x;
    }

    /* Leaves the sum over the block's rows in its first. The whole block must call it. */
    DEVICE Quad sum_down(Quad x) const {
        __shared__ Quad terms[BLOCK];
#pragma unroll 1
        for (int distance = lanes(); distance < WARP; distance *= 2) {
            x += Quad::of([&](int i) { return __shfl_xor_sync(~0u, x.v[i], distance); });
        }
        __syncthreads();
        store_whole(&terms[threadIdx.x], x);
        __syncthreads();
        if (row() == 0) {
            const int apart = max(lanes(), WARP);
#pragma unroll 1
            for (int other = (int)threadIdx.x + apart; other < BLOCK; other += apart) {
                x += load_whole(&terms[other]);
            }
        }
        return x;
    }
};

/* A lane for each quad, up to so many. For summing down columns. */
static inline Spread spread_over(int64_t width, int64_t most_lanes = WARP) {
    Spread spread = {0};
    while (spread.columns() < width && spread.lanes() < most_lanes) {
        spread.shift++;
    }
    return spread;
}

/* For working along rows. A lane takes about this many quads, which share what the row itself
 * costs; but a row has eight lanes if it can, so that they read whole lines of the cache. */
constexpr int LANE_QUADS = 4;

static inline Spread spread_along(int64_t width) {
    return spread_over(width, CLAMP(CEIL_DIV(width, QUAD * LANE_QUADS), 8, WARP));
}

/* The rows of a kernel that takes each by itself. */
struct Rows {
    int32_t count, width;
    Spread spread;

    int64_t blocks() const {
        return CEIL_DIV(count, spread.rows());
    }
};

static inline Rows rows_of(int64_t count, int64_t width) {
    return {(int32_t)count, (int32_t)width, spread_along(width)};
}

/* This thread's row. One that lies past the last has no columns, but still joins in shuffles. */
struct Row {
    int32_t index, width;
    Spread spread;

    DEVICE Row(const Rows &rows, int32_t block)
        : index(block * rows.spread.rows() + rows.spread.row()),
          width(index < rows.count ? rows.width : 0), spread(rows.spread) {
    }

    template <class Float> DEVICE Float *in(Float *matrix) const {
        return row_of(matrix, index, width);
    }

    /* True in one lane of each row. */
    DEVICE bool leads() const {
        return width > 0 && spread.column() == 0;
    }
};

/* The places that this lane takes, of a row of that width. */
#define FOR_PLACES(at, spread, width)                                                              \
    _Pragma("unroll 1") for (Place<WHOLE> at = {(spread).column(), width}; at.is_inside();         \
                             at.column += (spread).columns())

/* A long vector, as rows of one block's quads. */
struct Stretch {
    static constexpr int32_t SIZE = BLOCK * QUAD;
    int64_t count;

    int64_t blocks() const {
        return CEIL_DIV(count, SIZE);
    }

    template <bool WHOLE> DEVICE Place<WHOLE> place(int32_t block) const {
        return {(int32_t)threadIdx.x * QUAD, (int32_t)MIN(count - (int64_t)block * SIZE, SIZE)};
    }
};
