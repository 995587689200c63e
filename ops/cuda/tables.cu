/* Lookup and mix. Both add up weighted rows of a table, and differ only in which rows a real takes.
 */
#include "ops/cuda/epilogue.cuh"

namespace {

constexpr int MOST_TAPS = 4;

/* The consecutive rows of a table that one value takes, and the share of each. */
struct Taps {
    int32_t first, count;
    float shares[MOST_TAPS];

    DEVICE float interpolate(const float *table, int64_t width, int64_t c) const {
        float sum = 0;
        for (int k = 0; k < count; k++) {
            sum += shares[k] * table[(first + k) * width + c];
        }
        return sum;
    }
};

/* The values of a batch, and where each variable's rows lie in the table. */
struct Inputs {
    const float *values, *weights;
    int64_t rows, width, stride; /* the stride is between variables' values */
    int32_t count, first[MAX_VARIABLES + 2];
    bool is_real[MAX_VARIABLES];
    bool curved; /* a real takes four knots; otherwise its two rows */

    /* One past the last variable is the bias, which lies after the table and always has share 1. */
    DEVICE Taps taps_of(int v, int64_t row) const {
        if (v == count) {
            return {first[v], 1, {1}};
        }
        float x = values[v * stride + row];
        if (!is_real[v]) {
            return {first[v] + (int32_t)x, 1, {1}};
        }
        if (!curved) {
            return {first[v], 2, {x, 1}};
        }
        x = x < -KNOT_LIMIT ? -KNOT_LIMIT : x > KNOT_LIMIT ? KNOT_LIMIT : x; /* NaN stays */
        float position = asinhf(x) * (float)(1 / KNOT_SPACING) + (KNOT_COUNT - 1) / 2.0f;
        int knot = position >= 1 ? (int)fminf(position - 1, KNOT_COUNT - MOST_TAPS) : 0;
        float t = position - (float)knot;
        return {first[v] + knot, MOST_TAPS, CUBIC_WEIGHTS(t)};
    }

    DEVICE float weight_of(int v, int64_t row) const {
        return weights ? weights[row * count + v] : 1;
    }

    /* The taps of each variable in this warp's row, which its lanes work out between them. */
    DEVICE const Taps *share_taps(int64_t row) const {
        __shared__ Taps taps[WARPS][MAX_VARIABLES];
        FOR_LANE(v, count) {
            taps[WARP_IN_BLOCK][v] = taps_of((int)v, row);
        }
        __syncwarp();
        return taps[WARP_IN_BLOCK];
    }

    int64_t bytes() const {
        return rows * count * (weights ? 2 : 1) * FLOAT;
    }
};

Inputs inputs_of(const Variables *variables, const Tensor &table, const Tensor &values,
                 const Tensor &weights, bool curved) {
    Inputs in = {};
    in.values = tensor_floats(&values);
    in.weights = tensor_floats(&weights);
    in.rows = values.shape[1];
    in.width = table.shape[1];
    in.stride = values.strides[0];
    in.count = variables->count;
    in.curved = curved;
    for (int v = 0; v < in.count; v++) {
        int32_t categories = variables->categories[v];
        in.is_real[v] = categories == 0;
        in.first[v + 1] = in.first[v] + (int32_t)(curved ? table_rows : basis_rows)(categories);
    }
    in.first[in.count + 1] = in.first[in.count] + 1;
    return in;
}

Inputs inputs_of(const LookupArgs &a) {
    return inputs_of(a.variables, a.table, a.values, Tensor{}, false);
}

Inputs inputs_of(const MixArgs &a) {
    return inputs_of(a.variables, a.table, a.values, a.weights, true);
}

struct AddRows {
    KERNEL("add_rows");
    float *out;
    const float *table, *bias;
    Inputs in;
    Elu elu;
    Mask mask;

    DEVICE void run(int64_t block) const {
        EACH_WARP(row, in.rows);
        const Taps *taps = in.share_taps(row);
        const uint32_t key = mask.row_key(mask.site_key(), row);
        FOR_LANE(c, in.width) {
            float sum = bias ? bias[c] : 0;
            for (int v = 0; v < in.count; v++) {
                sum += in.weight_of(v, row) * taps[v].interpolate(table, in.width, c);
            }
            out[row * in.width + c] = mask.apply(elu.apply(sum, row, c, in.width), key, c);
        }
    }
};

/* Applies a mix's dropout to d, and finds the gradient of its weights if it has any. */
struct MixWeightsBackward {
    KERNEL("mix_weights_backward");
    float *d_weights, *d;
    const float *table;
    Inputs in;
    Mask mask;

    DEVICE void run(int64_t block) const {
        EACH_WARP(row, in.rows);
        const Taps *taps = in.share_taps(row);
        const uint32_t key = mask.row_key(mask.site_key(), row);
        float *given = d + row * in.width;
        FOR_LANE(c, in.width) {
            given[c] = mask.apply(given[c], key, c);
        }
        for (int v = 0; d_weights && v < in.count; v++) {
            float dot = 0;
            FOR_LANE(c, in.width) {
                dot += given[c] * taps[v].interpolate(table, in.width, c);
            }
            dot = warp_sum(dot);
            if (LANE == 0) {
                d_weights[row * in.count + v] = dot;
            }
        }
    }
};

/* A patch is up to this many rows of one variable's table, and a warp's width of columns. */
constexpr int PATCH_ROWS = 256;
constexpr int STAGED_ROWS = 64;

/* A block sums the gradient of one patch over one part of the batch, in shared memory. Each warp
 * alone adds to every eighth row of the patch, so a value's taps go to different warps, and the
 * time taken does not depend on how the values are spread. */
struct Scatter {
    KERNEL("scatter");
    float *partial; /* [parts, rows of the table, width] */
    const float *d;
    Inputs in;
    int32_t variables; /* one more than the inputs', to include the bias */
    int64_t slices, each;

    __host__ __device__ int32_t slices_of(int v) const {
        return CEIL_DIV(in.first[v + 1] - in.first[v], PATCH_ROWS);
    }

    DEVICE void add_rows(float (*patch)[WARP], int v, int32_t top, int64_t first, int height,
                         int64_t column) const {
        __shared__ float given[STAGED_ROWS][WARP];
        __shared__ Taps taps[STAGED_ROWS];
        __syncthreads();
        if ((int)threadIdx.x < height) {
            taps[threadIdx.x] = in.taps_of(v, first + threadIdx.x);
        }
        for (int r = WARP_IN_BLOCK; r < height; r += WARPS) {
            bool inside = column < in.width;
            given[r][LANE] =
                inside ? d[(first + r) * in.width + column] * in.weight_of(v, first + r) : 0;
        }
        __syncthreads();
        for (int r = 0; r < height; r++) {
            uint32_t k = (uint32_t)(WARP_IN_BLOCK - (taps[r].first - top)) % WARPS;
            uint32_t row = (uint32_t)(taps[r].first - top) + k;
            if (k < (uint32_t)taps[r].count && row < PATCH_ROWS) {
                patch[row][LANE] += taps[r].shares[k] * given[r][LANE];
            }
        }
    }

    DEVICE void run(int64_t block) const {
        __shared__ float patch[PATCH_ROWS][WARP];
        const int64_t across = CEIL_DIV(in.width, WARP);
        const int64_t column = block % across * WARP + LANE;
        const int64_t part = block / across / slices;
        int32_t slice = (int32_t)(block / across % slices);
        int v = 0;
        while (slice >= slices_of(v)) {
            slice -= slices_of(v++);
        }
        const int32_t top = in.first[v] + slice * PATCH_ROWS;
        const int32_t height = MIN(PATCH_ROWS, in.first[v + 1] - top);
        for (int row = WARP_IN_BLOCK; row < height; row += WARPS) {
            patch[row][LANE] = 0;
        }
        const int64_t end = MIN(in.rows, (part + 1) * each);
        for (int64_t first = part * each; first < end; first += STAGED_ROWS) {
            add_rows(patch, v, top, first, (int)MIN(STAGED_ROWS, end - first), column);
        }
        for (int row = WARP_IN_BLOCK; row < height && column < in.width; row += WARPS) {
            partial[(part * in.first[variables] + top + row) * in.width + column] =
                patch[row][LANE];
        }
    }
};

void scatter(Stream *stream, const Tensor &d_table, float *d_bias, const Tensor &d,
             const Inputs &in) {
    constexpr int64_t BUSY_BLOCKS = 640;
    constexpr int64_t SHORTEST_PART = 4 * STAGED_ROWS;
    Scatter s = {nullptr, tensor_floats(&d), in, in.count + (d_bias != nullptr), 0, 0};
    for (int v = 0; v < s.variables; v++) {
        s.slices += s.slices_of(v);
    }
    int64_t patches = s.slices * CEIL_DIV(in.width, WARP);
    int64_t size = in.first[s.variables] * in.width;
    s.each = MAX(CEIL_DIV(in.rows, MAX(BUSY_BLOCKS / patches, 1)), SHORTEST_PART);
    int64_t parts = CEIL_DIV(in.rows, s.each);
    s.partial = queue_scratch(stream, parts * size);
    if (!s.partial) {
        return;
    }
    submit(stream, s, parts * patches, bytes_of(d) + in.bytes() + parts * size * FLOAT);
    add_parts_late(stream, tensor_floats(&d_table), s.partial, tensor_count(d_table), size, parts);
    if (d_bias) {
        add_parts_late(stream, d_bias, s.partial + tensor_count(d_table), in.width, size, parts);
    }
}

} // namespace

OP(lookup, LookupArgs) {
    const Inputs in = inputs_of(*a);
    submit(stream,
           AddRows{DATA(out), DATA(table), DATA(bias), in, elu_of(a->elu, a->context),
                   mask_of(Dropout{})},
           blocks_for_warps(in.rows),
           bytes_of(a->out) + bytes_of(a->table) + bytes_of(a->context) + in.bytes());
}

OP(lookup_backward, LookupBackwardArgs) {
    scatter(stream, a->d_table, DATA(d_bias), a->d, inputs_of(a->forward));
}

OP(mix, MixArgs) {
    const Inputs in = inputs_of(*a);
    submit(stream, AddRows{DATA(out), DATA(table), nullptr, in, Elu{}, mask_of(a->dropout)},
           blocks_for_warps(in.rows), bytes_of(a->out) + bytes_of(a->table) + in.bytes());
}

OP(mix_backward, MixBackwardArgs) {
    const Inputs in = inputs_of(a->forward);
    submit(stream,
           MixWeightsBackward{DATA(d_weights), DATA(d), DATA(forward.table), in,
                              mask_of(a->forward.dropout)},
           blocks_for_warps(in.rows), 2 * bytes_of(a->d) + bytes_of(a->forward.table) + in.bytes());
    scatter(stream, a->d_table, nullptr, a->d, in);
}
