/* The gradient of a table, without atomics. A block sums one patch of it over one part of the
 * batch, in the order of the batch's rows, and late work adds up the parts. */
#include "ops/cuda/taps.cuh"

namespace {

/* A patch is up to this many rows of one variable's table, by eight quads. */
constexpr int PATCH_ROWS = 256;
constexpr int PATCH_SHIFT = 3;
constexpr int PATCH_QUADS = 1 << PATCH_SHIFT;
constexpr int PATCH_COLUMNS = PATCH_QUADS * QUAD;
constexpr int STAGED_ROWS = 64;

static_assert(MOST_TAPS * PATCH_QUADS == WARP, "a warp has a lane for each quad of each tap");

/* A tap, as a row of the patch. */
struct alignas(8) Hit {
    int32_t row;
    float share;
};

/* Rows of the batch are staged by all threads, and then added by one warp. Each of its lanes alone
 * adds to one quad of every fourth row of the patch. A value's four taps therefore go to different
 * lanes, none waits for another, and the time does not depend on how the values are spread. */
struct Patch {
    Quad sums[PATCH_ROWS + MOST_TAPS][PATCH_QUADS]; /* the last rows take what misses the others */
    Quad given[STAGED_ROWS][PATCH_QUADS];
    Hit hits[STAGED_ROWS][MOST_TAPS];

    static DEVICE Patch &shared() {
        __shared__ Patch patch;
        return patch;
    }

    /* `top` and `height` are the patch's, in the table. */
    DEVICE void stage_taps(int r, const Taps &taps, int32_t top, int32_t height) {
#pragma unroll
        for (int k = 0; k < MOST_TAPS; k++) {
            const uint32_t row = (uint32_t)(taps.first - top + k);
            const int32_t turn = row % MOST_TAPS;
            const bool lands = k < taps.count && row < (uint32_t)height;
            hits[r][turn] = {lands ? (int32_t)row : PATCH_ROWS + turn, taps.shares[k]};
        }
    }

    DEVICE void add_staged(int count) {
        const int turn = (int)threadIdx.x / PATCH_QUADS;
        const int quad = (int)threadIdx.x % PATCH_QUADS;
#pragma unroll 8
        for (int r = 0; r < count; r++) {
            const Hit hit = hits[r][turn];
            Quad *sum = &sums[hit.row][quad];
            store_whole(sum, load_whole(sum) + load_whole(&given[r][quad]) * hit.share);
        }
    }
};

struct Scatter {
    KERNEL("scatter");
    float *partial; /* [parts, rows of the table, width] */
    const float *d;
    Inputs in;
    int32_t variables; /* one more than the inputs', to include the bias */
    uint32_t slices;   /* patches, from the top of the table to its foot */
    int32_t each;      /* rows of the batch in a part */
    bool whole;

    /* One block's work. */
    struct Task {
        int32_t variable, top, height; /* in the table */
        int32_t first, end;            /* in the batch */
        float *out;                    /* the patch's first row */
    };

    __host__ __device__ uint32_t slices_of(int32_t v) const {
        return CEIL_DIV((uint32_t)(in.first[v + 1] - in.first[v]), PATCH_ROWS);
    }

    template <bool WHOLE> DEVICE void sum_in_patch(const Task &task, Place<WHOLE> at) const {
        const Spread spread = {PATCH_SHIFT};
        const int quad = spread.column() / QUAD;
        Patch &patch = Patch::shared();
        for (int32_t row = spread.row(); row < task.height; row += spread.rows()) {
            store_whole(&patch.sums[row][quad], {});
        }
        if (spread.row() < MOST_TAPS) {
            store_whole(&patch.sums[PATCH_ROWS + spread.row()][quad], {});
        }
#pragma unroll 1
        for (int32_t first = task.first; first < task.end; first += STAGED_ROWS) {
            const int32_t count = min(STAGED_ROWS, task.end - first);
            if ((int32_t)threadIdx.x < count) {
                const int32_t row = first + (int32_t)threadIdx.x;
                patch.stage_taps(threadIdx.x,
                                 in.taps_of(task.variable, row, in.weight_of(task.variable, row)),
                                 task.top, task.height);
            }
#pragma unroll
            for (int32_t top = 0; top < STAGED_ROWS; top += BLOCK / PATCH_QUADS) {
                const int32_t r = top + spread.row();
                const bool is_there = r < count && at.is_inside();
                store_whole(&patch.given[r][quad],
                            is_there ? at.load(row_of(d, first + r, at.width)) : Quad{});
            }
            __syncthreads();
            if (threadIdx.x < WARP) {
                patch.add_staged(count);
            }
            __syncthreads();
        }
        for (int32_t row = spread.row(); row < task.height && at.is_inside();
             row += spread.rows()) {
            at.store(row_of(task.out, row, at.width), load_whole(&patch.sums[row][quad]));
        }
    }

    /* Every value of a lookup's real takes the same two rows, and every row of the batch the bias.
     */
    template <bool WHOLE> DEVICE void sum_in_registers(const Task &task, Place<WHOLE> at) const {
        const Spread spread = {PATCH_SHIFT};
        const bool is_bias = task.variable == in.count;
        const float *values = row_of(in.values, task.variable, in.stride);
        const int32_t end = at.is_inside() ? task.end : 0;
        Quad plain = {};
        Quad weighted = {};
#pragma unroll 4
        for (int32_t row = task.first + spread.row(); row < end; row += spread.rows()) {
            const Quad given = at.load(row_of(d, row, at.width));
            plain += given;
            weighted += given * (is_bias ? 1 : values[row]);
        }
        plain = spread.sum_down(plain);
        weighted = spread.sum_down(weighted);
        if (spread.row() == 0 && at.is_inside()) {
            at.store(task.out, weighted);
            if (!is_bias) {
                at.store(task.out + at.width, plain);
            }
        }
    }

    template <bool WHOLE> DEVICE void run_as(uint32_t block) const {
        const int32_t width = in.rows.width;
        const uint32_t across = CEIL_DIV((uint32_t)width, PATCH_COLUMNS);
        const int32_t part = block / across / slices;
        uint32_t slice = block / across % slices;
        int32_t v = 0;
        while (slice >= slices_of(v)) {
            slice -= slices_of(v++);
        }
        const int32_t top = in.first[v] + slice * PATCH_ROWS;
        const Task task = {v,
                           top,
                           min(PATCH_ROWS, in.first[v + 1] - top),
                           part * each,
                           min(in.rows.count, (part + 1) * each),
                           row_of(partial, part * in.first[variables] + top, width)};
        const Place<WHOLE> at = {
            (int32_t)(block % across) * PATCH_COLUMNS + Spread{PATCH_SHIFT}.column(), width};
        if (v == in.count || (in.is_real[v] && !in.curved)) {
            sum_in_registers(task, at);
        } else {
            sum_in_patch(task, at);
        }
    }

    BY_ALIGNMENT
};

} // namespace

void cuda_scatter(Stream *stream, const Tensor &d_table, float *d_bias, const Tensor &d,
                  const Inputs &in) {
    constexpr int64_t BUSY_BLOCKS = 640;
    constexpr int64_t SHORTEST_PART = 4 * STAGED_ROWS;
    const int64_t width = in.rows.width;
    Scatter s = {nullptr, tensor_floats(&d), in, in.count + (d_bias != nullptr)};
    for (int v = 0; v < s.variables; v++) {
        s.slices += s.slices_of(v);
    }
    int64_t patches = s.slices * CEIL_DIV(width, PATCH_COLUMNS);
    int64_t size = in.first[s.variables] * width;
    s.each = (int32_t)MAX(CEIL_DIV(in.rows.count, MAX(BUSY_BLOCKS / patches, 1)), SHORTEST_PART);
    int64_t parts = CEIL_DIV(in.rows.count, s.each);
    s.partial = queue_scratch(stream, parts * size);
    if (!s.partial) {
        return;
    }
    s.whole = are_whole(width, {s.partial, s.d});
    submit(stream, s, parts * patches, bytes_of(d) + in.bytes() + parts * size * FLOAT);
    add_parts_late(stream, tensor_floats(&d_table), s.partial, tensor_count(d_table), size, parts);
    if (d_bias) {
        add_parts_late(stream, d_bias, s.partial + tensor_count(d_table), width, size, parts);
    }
}
