/* Products. cuBLAS makes the large ones, and a kernel here then applies their epilogues. Another
 * makes those for which a launch is most of the cost, any number of them at once and with their
 * epilogues, in fp32. */
#include "ops/cuda/epilogue.cuh"

namespace {

/* A block takes a band of rows, and leaves one row of the sums of its columns. */
constexpr int BAND = 64;

/* A product's output, and all that is done to it. */
struct Result {
    float *out;
    const float *bias, *elu_output;
    float *partial; /* [bands, columns]; or none */
    Elu elu;
    Mask mask;
    int32_t rows, columns, stride;

    /* The dropout's key for each row of a band. The whole block must call it. */
    DEVICE const uint32_t *share_keys(int32_t band) const {
        __shared__ uint32_t keys[BAND];
        if (mask.clock) {
            if (threadIdx.x < BAND) {
                keys[threadIdx.x] = mask.row_key(band * BAND + threadIdx.x);
            }
            __syncthreads();
        }
        return keys;
    }

    /* Stores the finished quad, and returns it. */
    template <bool WHOLE>
    DEVICE Quad finish(Quad x, const uint32_t *keys, int32_t row, Place<WHOLE> at) const {
        if (bias) {
            x += at.load(bias);
        }
        x = elu.apply(x, row, at);
        if (elu_output) {
            const Quad bent = at.load(row_of(elu_output, row, columns));
            x = x * Quad::of([&](int i) { return fminf(bent.v[i], 0) + 1; });
        }
        if (mask.clock) {
            x = mask.apply(x, keys[(uint32_t)row % BAND], at.column);
        }
        at.store(row_of(out, row, stride), x);
        return x;
    }

    /* The whole block must call it. */
    template <bool WHOLE>
    DEVICE void leave_sums(Quad total, Spread spread, int32_t band, Place<WHOLE> at) const {
        if (partial) {
            total = spread.sum_down(total);
            if (spread.row() == 0 && at.is_inside()) {
                at.store(row_of(partial, band, columns), total);
            }
        }
    }

    bool is_whole() const {
        return are_whole(columns | stride, {out, bias, elu_output, partial, elu.context});
    }

    int64_t blocks(Spread spread) const {
        return (int64_t)CEIL_DIV(rows, BAND) * CEIL_DIV(columns, spread.columns());
    }
};

/* A block's band, and the first of its columns. */
struct Tile {
    int32_t band, column;

    DEVICE Tile(uint32_t block, uint32_t columns, Spread spread) {
        const uint32_t across = CEIL_DIV(columns, (uint32_t)spread.columns());
        band = block / across;
        column = block % across * spread.columns();
    }
};

/* The epilogue of a product that is already in place. */
struct Finish {
    KERNEL("epilogue");
    Result result;
    Spread spread;
    bool whole;

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const Tile tile(block, result.columns, spread);
        const Place<WHOLE> at = {tile.column + spread.column(), result.columns};
        const uint32_t *keys = result.share_keys(tile.band);
        const int32_t end = at.is_inside() ? min(result.rows, (tile.band + 1) * BAND) : 0;
        Quad total = {};
#pragma unroll 1
        for (int32_t row = tile.band * BAND + spread.row(); row < end; row += spread.rows()) {
            total += result.finish(at.load(row_of(result.out, row, result.stride)), keys, row, at);
        }
        result.leave_sums(total, spread, tile.band, at);
    }

    BY_ALIGNMENT
};

/* A block makes a tile of a band by 32 columns. Each thread has a quad in each of two rows. */
constexpr int TILE_SHIFT = 3;
constexpr int TILE_COLUMNS = QUAD << TILE_SHIFT;
constexpr int TILE_DEPTH = 32;
constexpr int RUN_DEPTH = 8; /* steps between looks at the depth */
constexpr int THREAD_ROWS = BAND / (BLOCK >> TILE_SHIFT);

/* Element (i, k), where i is a row of a or a column of b, is data[i * apart + k * deeper]. */
struct Operand {
    const float *data;
    int32_t apart, deeper;
};

/* TILE_DEPTH steps of SIZE rows or columns, on their way from memory to the block's shared copy.
 * Neighbouring threads take elements that are neighbours in memory, and a thread's own elements
 * lie evenly along the other side. */
template <int SIZE> struct Slice {
    static constexpr int EACH = SIZE * TILE_DEPTH / BLOCK;
    static constexpr int PADDED = SIZE + QUAD;
    static constexpr int I_STEP = BLOCK / TILE_DEPTH;
    static constexpr int K_STEP = BLOCK / SIZE;
    float held[EACH];
    const bool runs_deep; /* neighbours differ in k */
    const int32_t i, k;   /* of this thread's first element */

    DEVICE explicit Slice(const Operand &x)
        : runs_deep(x.deeper == 1), i(runs_deep ? threadIdx.x / TILE_DEPTH : threadIdx.x % SIZE),
          k(runs_deep ? threadIdx.x % TILE_DEPTH : threadIdx.x / SIZE) {
    }

    /* How many of this thread's elements lie within so many of i and of k. */
    DEVICE int32_t turns_within(int32_t size, int32_t depth) const {
        if (i >= size || k >= depth) {
            return 0;
        }
        return runs_deep ? CEIL_DIV((uint32_t)(size - i), I_STEP)
                         : CEIL_DIV((uint32_t)(depth - k), K_STEP);
    }

    DEVICE void load(const Operand &x, int32_t first, int32_t size, int32_t from, int32_t depth) {
        const int32_t turns = turns_within(size - first, depth - from);
        const int64_t step = runs_deep ? (int64_t)x.apart * I_STEP : (int64_t)x.deeper * K_STEP;
        const float *next = row_of(row_of(x.data, first + i, x.apart), from + k, x.deeper);
        for (int turn = 0; turn < EACH; turn++, next += step) {
            held[turn] = turn < turns ? *next : 0;
        }
    }

    DEVICE void share(float (*shared)[PADDED]) const {
        float *next = &shared[k][i];
        for (int turn = 0; turn < EACH; turn++, next += runs_deep ? I_STEP : K_STEP * PADDED) {
            *next = held[turn];
        }
    }
};

struct Product {
    KERNEL("product");
    Result result;
    Operand a, b;
    int32_t depth;
    bool accumulate, whole;

    /* The next slices are loaded while these are multiplied. Past the depth they hold zeros. */
    DEVICE void multiply(Quad *sums, Tile tile) const {
        alignas(16) __shared__ float left[TILE_DEPTH][Slice<BAND>::PADDED];
        alignas(16) __shared__ float right[TILE_DEPTH][Slice<TILE_COLUMNS>::PADDED];
        const Spread spread = {TILE_SHIFT};
        const int32_t height = result.rows - tile.band * BAND;
        const int32_t width = result.columns - tile.column;
        const bool has_work = spread.row() * THREAD_ROWS < height && spread.column() < width;
        const int32_t own_depth = has_work ? depth : 0;
        Slice<BAND> of_a(a);
        Slice<TILE_COLUMNS> of_b(b);
        of_a.load(a, tile.band * BAND, result.rows, 0, depth);
        of_b.load(b, tile.column, result.columns, 0, depth);
        for (int32_t from = 0; from < depth; from += TILE_DEPTH) {
            __syncthreads();
            of_a.share(left);
            of_b.share(right);
            __syncthreads();
            if (from + TILE_DEPTH < depth) {
                of_a.load(a, tile.band * BAND, result.rows, from + TILE_DEPTH, depth);
                of_b.load(b, tile.column, result.columns, from + TILE_DEPTH, depth);
            }
#pragma unroll
            for (int k = 0; k < TILE_DEPTH; k++) {
                if (k % RUN_DEPTH == 0 && from + k >= own_depth) {
                    break;
                }
                const float2 own = *(const float2 *)&left[k][spread.row() * THREAD_ROWS];
                const Quad quad = load_whole(&right[k][spread.column()]);
                sums[0] += quad * own.x;
                sums[1] += quad * own.y;
            }
        }
    }

    template <bool WHOLE> DEVICE void store(Quad *sums, Tile tile) const {
        const Spread spread = {TILE_SHIFT};
        const Place<WHOLE> at = {tile.column + spread.column(), result.columns};
        const uint32_t *keys = result.share_keys(tile.band);
        Quad total = {};
#pragma unroll
        for (int r = 0; r < THREAD_ROWS; r++) {
            const int32_t row = tile.band * BAND + spread.row() * THREAD_ROWS + r;
            if (row < result.rows && at.is_inside()) {
                if (accumulate) {
                    sums[r] += at.load(row_of(result.out, row, result.stride));
                }
                total += result.finish(sums[r], keys, row, at);
            }
        }
        result.leave_sums(total, spread, tile.band, at);
    }

    DEVICE void run(int32_t block) const {
        const Tile tile(block, result.columns, {TILE_SHIFT});
        Quad sums[THREAD_ROWS] = {};
        multiply(sums, tile);
        if (whole) {
            store<true>(sums, tile);
        } else {
            store<false>(sums, tile);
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

    Result result() const {
        Result r = {};
        r.out = tensor_floats(&gemm.out);
        r.bias = tensor_floats(&gemm.bias);
        r.elu_output = tensor_floats(&then.elu_output);
        r.partial = partial;
        r.elu = elu_of(then.elu, then.context);
        r.mask = mask_of(then.dropout);
        r.rows = (int32_t)gemm.out.shape[0];
        r.columns = (int32_t)gemm.out.shape[1];
        r.stride = (int32_t)gemm.out.strides[0];
        return r;
    }

    int64_t result_bytes() const {
        return bytes_of(gemm.out) + bytes_of(gemm.bias) + bytes_of(then.context) +
               bytes_of(then.elu_output) +
               bytes_of(then.d_bias) * CEIL_DIV(gemm.out.shape[0], BAND);
    }

    Work<Product> product() const {
        const Tensor &a = gemm.a;
        const Tensor &b = gemm.b;
        const Result r = result();
        const Product kernel = {r,
                                {tensor_floats(&a), (int32_t)a.strides[0], (int32_t)a.strides[1]},
                                {tensor_floats(&b), (int32_t)b.strides[1], (int32_t)b.strides[0]},
                                (int32_t)a.shape[1],
                                gemm.accumulate,
                                r.is_whole()};
        return {kernel, r.blocks({TILE_SHIFT}),
                result_bytes() + bytes_of(gemm.out) * gemm.accumulate + bytes_of(a) + bytes_of(b)};
    }

    Work<Finish> epilogue() const {
        const Result r = result();
        const Spread spread = spread_over(r.columns);
        return {{r, spread, r.is_whole()}, r.blocks(spread), result_bytes() + bytes_of(gemm.out)};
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
    launch<Finish>(stream, count, [=](int i) {
        return !is_ours(i) && request(i)->has_epilogue() ? request(i)->epilogue() : Work<Finish>{};
    });
    launch<Product>(stream, count,
                    [=](int i) { return is_ours(i) ? request(i)->product() : Work<Product>{}; });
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
    int64_t bands = CEIL_DIV(a->out.shape[0], BAND);
    int64_t columns = a->out.shape[1];
    request.partial = d_bias ? queue_scratch(stream, bands * columns) : nullptr;
    queue_submit(stream, launch_products, &request, sizeof request);
    if (d_bias) {
        add_parts_late(stream, d_bias, request.partial, columns, columns, bands);
    }
}
