/* Sums, each in a fixed order, so that results repeat bit for bit. A long sum is split into parts
 * by its own size, never by the device at hand. */
#include "ops/cuda/quads.cuh"

namespace {

/* For each part of `each` rows, a row of out gets the sums of x's columns. */
struct SumDown {
    KERNEL("sum_down");
    float *out;
    const float *x;
    int32_t rows, each, width, stride;
    Spread spread;
    bool accumulate, whole;

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const uint32_t across = CEIL_DIV((uint32_t)width, (uint32_t)spread.columns());
        const int32_t part = block / across;
        const Place<WHOLE> at = {(int32_t)(block % across) * spread.columns() + spread.column(),
                                 width};
        const int32_t end = at.is_inside() ? min(rows, (part + 1) * each) : 0;
        Quad sum = {};
#pragma unroll 4
        for (int32_t row = part * each + spread.row(); row < end; row += spread.rows()) {
            sum += at.load(row_of(x, row, stride));
        }
        if (spread.rows() > 1) {
            sum = spread.sum_down(sum);
        }
        if (spread.row() == 0 && at.is_inside()) {
            float *to = row_of(out, part, width);
            at.store(to, accumulate ? at.load(to) + sum : sum);
        }
    }

    BY_ALIGNMENT
};

/* A thread adds up about this many rows by itself, so a block takes more columns of a short sum. */
constexpr int64_t THREAD_ROWS = 16;

Work<SumDown> sum_down_work(float *out, const float *x, int64_t rows, int64_t each, int64_t width,
                            int64_t stride, bool accumulate) {
    const Spread spread = spread_over(width, CLAMP(BLOCK * THREAD_ROWS / each, 8, BLOCK));
    const int64_t parts = CEIL_DIV(rows, each);
    const SumDown sum = {out,
                         x,
                         (int32_t)rows,
                         (int32_t)each,
                         (int32_t)width,
                         (int32_t)stride,
                         spread,
                         accumulate,
                         are_whole(width | stride, {out, x})};
    return {sum, parts * CEIL_DIV(width, spread.columns()),
            (rows + parts * (1 + accumulate)) * width * FLOAT};
}

/* Of a contiguous matrix. */
void sum_down(Stream *stream, float *out, const float *x, int64_t rows, int64_t each, int64_t width,
              bool accumulate) {
    const Work<SumDown> work = sum_down_work(out, x, rows, each, width, width, accumulate);
    submit(stream, work.kernel, work.blocks, work.bytes);
}

enum Term { SQUARES, PRESENT };

/* out[block] = the sum of this block's share of the terms. */
struct SumTerms {
    KERNEL("sum_terms");
    float *out;
    const float *x;
    int64_t count, blocks;
    Term term;

    DEVICE void run(int64_t block) const {
        float sum = 0;
        for (int64_t i = block * BLOCK + threadIdx.x; i < count; i += blocks * BLOCK) {
            sum += term == SQUARES ? x[i] * x[i] : (float)!isnan(x[i]);
        }
        sum = block_sum(sum);
        if (threadIdx.x == 0) {
            out[block] = sum;
        }
    }
};

void total(Stream *stream, float *out, const Tensor &x, Term term) {
    constexpr int64_t TERMS_PER_BLOCK = 16 * BLOCK;
    constexpr int64_t MOST_BLOCKS = 512;
    int64_t blocks = MIN(CEIL_DIV(tensor_count(x), TERMS_PER_BLOCK), MOST_BLOCKS);
    float *partial = blocks > 1 ? queue_scratch(stream, blocks) : out;
    submit(stream, SumTerms{partial, tensor_floats(&x), tensor_count(x), blocks, term}, blocks,
           bytes_of(x) + blocks * FLOAT);
    if (blocks > 1) {
        sum_down(stream, out, partial, blocks, blocks, 1, false);
    }
}

} // namespace

void add_parts_late(Stream *stream, float *out, const float *partial, int64_t width, int64_t stride,
                    int64_t parts) {
    const Work<SumDown> work = sum_down_work(out, partial, parts, parts, width, stride, true);
    queue_submit_late(stream, launcher_of<SumDown>, &work, sizeof work, out, width);
}

OP(sum_rows, SumRowsArgs) {
    constexpr int64_t MOST_ROWS = 1024;
    const float *x = DATA(x);
    int64_t rows = a->x.shape[0];
    int64_t width = a->x.shape[1];
    if (rows > MOST_ROWS) {
        int64_t parts = CEIL_DIV(rows, MOST_ROWS);
        float *partial = queue_scratch(stream, parts * width);
        sum_down(stream, partial, x, rows, MOST_ROWS, width, false);
        x = partial;
        rows = parts;
    }
    sum_down(stream, DATA(out), x, rows, rows, width, true);
}

OP(square_sum, SquareSumArgs) {
    total(stream, DATA(out), a->x, SQUARES);
}

OP(count_labels, CountLabelsArgs) {
    total(stream, DATA(count), a->labels, PRESENT);
}
