/* Products. cuBLAS makes the large ones. The kernel here makes those for which a launch is most of
 * the cost, any number of them at once and with their epilogues, in fp32; it also applies the
 * epilogue of a product that cuBLAS made. */
#include "ops/cuda/epilogue.cuh"

namespace {

/* A block makes a tile. Each lane has a column of it, and each warp a few rows. */
constexpr int TILE_ROWS = 64;
constexpr int TILE_DEPTH = 32;
constexpr int WARP_ROWS = TILE_ROWS / WARPS;

/* Element (i, k), where i is a row of a or a column of b, is data[i * apart + k * deeper]. */
struct Operand {
    const float *data;
    int32_t apart, deeper;
};

/* TILE_DEPTH steps of SIZE rows or columns, on their way from memory to the block's shared copy. */
template <int SIZE> struct Slice {
    static constexpr int EACH = SIZE * TILE_DEPTH / BLOCK;
    static constexpr int PADDED = SIZE + 4;
    float held[EACH];

    /* Neighbouring threads take elements that are neighbours in memory. */
    static DEVICE void place(int &i, int &k, const Operand &x, int turn) {
        int element = turn * BLOCK + (int)threadIdx.x;
        i = x.deeper == 1 ? element / TILE_DEPTH : element % SIZE;
        k = x.deeper == 1 ? element % TILE_DEPTH : element / SIZE;
    }

    DEVICE void load(const Operand &x, int64_t first, int64_t size, int64_t from, int64_t depth) {
        for (int turn = 0, i = 0, k = 0; turn < EACH; turn++) {
            place(i, k, x, turn);
            bool inside = first + i < size && from + k < depth;
            held[turn] = inside ? x.data[(first + i) * x.apart + (from + k) * x.deeper] : 0;
        }
    }

    DEVICE void share(float (*shared)[PADDED], const Operand &x) const {
        for (int turn = 0, i = 0, k = 0; turn < EACH; turn++) {
            place(i, k, x, turn);
            shared[k][i] = held[turn];
        }
    }
};

struct Product {
    KERNEL("product");
    float *out;
    Operand a, b;
    const float *bias, *elu_output;
    float *partial; /* a row of column sums for each row of tiles; or none */
    Elu elu;
    Mask mask;
    int32_t rows, columns, depth, out_down;
    bool accumulate;

    /* The next slices are loaded while these are multiplied. */
    DEVICE void multiply(float *sums, int64_t first_row, int64_t first_column) const {
        alignas(16) __shared__ float left[TILE_DEPTH][Slice<TILE_ROWS>::PADDED];
        alignas(16) __shared__ float right[TILE_DEPTH][Slice<WARP>::PADDED];
        Slice<TILE_ROWS> of_a;
        Slice<WARP> of_b;
        of_a.load(a, first_row, rows, 0, depth);
        of_b.load(b, first_column, columns, 0, depth);
        for (int64_t from = 0; from < depth; from += TILE_DEPTH) {
            __syncthreads();
            of_a.share(left, a);
            of_b.share(right, b);
            __syncthreads();
            if (from + TILE_DEPTH < depth) {
                of_a.load(a, first_row, rows, from + TILE_DEPTH, depth);
                of_b.load(b, first_column, columns, from + TILE_DEPTH, depth);
            }
            for (int k = 0, end = (int)MIN(TILE_DEPTH, depth - from); k < end; k++) {
                for (int r = 0; r < WARP_ROWS; r++) {
                    sums[r] += left[k][WARP_IN_BLOCK * WARP_ROWS + r] * right[k][LANE];
                }
            }
        }
    }

    DEVICE float finish(float x, uint32_t site_key, int64_t row, int64_t column) const {
        x = elu.apply(x + (bias ? bias[column] : 0), row, column, columns);
        x *= elu_output ? fminf(elu_output[row * columns + column], 0) + 1 : 1;
        return mask.apply(x, mask.row_key(site_key, row), column);
    }

    DEVICE void run(int64_t block) const {
        const uint32_t across = CEIL_DIV(columns, WARP);
        const int64_t band = (uint32_t)block / across;
        const int64_t first_column = (uint32_t)block % across * WARP;
        const int64_t column = first_column + LANE;
        const int64_t first_row = band * TILE_ROWS + WARP_IN_BLOCK * WARP_ROWS;
        float sums[WARP_ROWS];
        for (int r = 0; r < WARP_ROWS; r++) {
            bool kept = accumulate && first_row + r < rows && column < columns;
            sums[r] = kept ? out[(first_row + r) * out_down + column] : 0;
        }
        if (depth > 0) {
            multiply(sums, band * TILE_ROWS, first_column);
        }
        const uint32_t site_key = mask.site_key();
        for (int r = 0; r < WARP_ROWS; r++) { /* every load comes before the first store */
            bool inside = first_row + r < rows && column < columns;
            sums[r] = inside ? finish(sums[r], site_key, first_row + r, column) : 0;
        }
        float total = 0;
        for (int r = 0; r < WARP_ROWS; r++) {
            if (first_row + r < rows && column < columns) {
                out[(first_row + r) * out_down + column] = sums[r];
            }
            total += sums[r];
        }
        if (partial) {
            total = sum_over_warps(total);
            if (WARP_IN_BLOCK == 0 && column < columns) {
                partial[band * columns + column] = total;
            }
        }
    }
};

/* A GEMM that waits in the queue. */
struct Request {
    GemmArgs gemm;
    Epilogue then;
    float *partial;

    bool has_epilogue() const {
        return gemm.bias.storage || then.elu || then.elu_output.storage || then.dropout.rate > 0 ||
               partial;
    }

    /* A launch that is shared by `count` products may take about as long as their own launches
     * would have. A shallow product is bound by memory, which a separate epilogue would cross
     * again. The limits are estimates, which is why there are three for a trial to time. */
    bool suits_kernel(int64_t count, ProductLimit limit) const {
        constexpr int64_t DEEPEST = 256;
        constexpr int64_t MOST_MULTIPLY_ADDS[] = {1 << 24, 1 << 21, 1 << 27};
        int64_t depth = gemm.a.shape[1];
        return gemm.out.rank == 2 &&
               ((depth <= TILE_DEPTH && has_epilogue()) ||
                (depth <= DEEPEST * count &&
                 tensor_count(gemm.out) * depth <= MOST_MULTIPLY_ADDS[limit] * count));
    }

    /* Without `multiplies`, out already holds the product. */
    Work<Product> work(bool multiplies) const {
        if (!multiplies && !has_epilogue()) {
            return {};
        }
        const Tensor &a = gemm.a;
        const Tensor &b = gemm.b;
        Product p = {};
        p.out = tensor_floats(&gemm.out);
        p.a = {tensor_floats(&a), (int32_t)a.strides[0], (int32_t)a.strides[1]};
        p.b = {tensor_floats(&b), (int32_t)b.strides[1], (int32_t)b.strides[0]};
        p.bias = tensor_floats(&gemm.bias);
        p.elu_output = tensor_floats(&then.elu_output);
        p.partial = partial;
        p.elu = elu_of(then.elu, then.context);
        p.mask = mask_of(then.dropout);
        p.rows = (int32_t)gemm.out.shape[0];
        p.columns = (int32_t)gemm.out.shape[1];
        p.depth = multiplies ? (int32_t)a.shape[1] : 0;
        p.out_down = (int32_t)gemm.out.strides[0];
        p.accumulate = gemm.accumulate || !multiplies;
        int64_t bands = CEIL_DIV(gemm.out.shape[0], TILE_ROWS);
        return {p, bands * CEIL_DIV(p.columns, WARP),
                bytes_of(gemm.out) * (1 + p.accumulate) + (bytes_of(a) + bytes_of(b)) * multiplies +
                    bytes_of(gemm.bias) + bytes_of(then.context) + bytes_of(then.elu_output) +
                    bytes_of(then.d_bias) * bands};
    }
};

void launch_products(Stream *stream, const void *const *work, int count) {
    auto request = [=](int i) { return static_cast<const Request *>(work[i]); };
    auto is_ours = [=](int i) { return request(i)->suits_kernel(count, stream->variant.products); };
    for (int i = 0; i < count; i++) {
        if (!is_ours(i)) {
            cuda_blas_multiply(stream, &request(i)->gemm);
        }
    }
    launch<Product>(stream, count, [=](int i) { return request(i)->work(is_ours(i)); });
}

bool fits_32_bits(Stream *stream, const Tensor &x) {
    for (int d = x.rank - 2; d < x.rank; d++) {
        if (x.shape[d] > INT32_MAX || (x.shape[d] > 1 && x.strides[d] > INT32_MAX)) {
            return error_input(&stream->error, "%s is too large for a GPU; lower training.batch",
                               tensor_describe(x).text);
        }
    }
    return true;
}

} // namespace

OP(gemm, GemmArgs) {
    if (!fits_32_bits(stream, a->out) || !fits_32_bits(stream, a->a) ||
        !fits_32_bits(stream, a->b)) {
        return;
    }
    Request request = {*a, a->then ? *a->then : Epilogue{}, nullptr};
    request.gemm.then = nullptr;
    float *d_bias = tensor_floats(&request.then.d_bias);
    int64_t bands = CEIL_DIV(a->out.shape[0], TILE_ROWS);
    int64_t columns = a->out.shape[1];
    request.partial = d_bias ? queue_scratch(stream, bands * columns) : nullptr;
    queue_submit(stream, launch_products, &request, sizeof request);
    if (d_bias) {
        add_parts_late(stream, d_bias, request.partial, columns, columns, bands);
    }
}
