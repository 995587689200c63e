/* Sums, each in a fixed order, so that results repeat bit for bit. A long sum is split into parts
 * by its own size, never by the device at hand. */
#include "ops/cuda/launch.cuh"

namespace {

/* For each part of `each` rows, a row of out gets the sums of x's columns. */
struct SumDown {
    KERNEL("sum_down");
    float *out;
    const float *x;
    int64_t rows, each, width, stride;
    bool accumulate;

    DEVICE void run(int64_t block) const {
        const int64_t across = CEIL_DIV(width, WARP);
        const int64_t part = block / across;
        const int64_t column = block % across * WARP + LANE;
        const int64_t end = column < width ? MIN(rows, (part + 1) * each) : 0;
        float sum = 0;
        for (int64_t row = part * each + WARP_IN_BLOCK; row < end; row += WARPS) {
            sum += x[row * stride + column];
        }
        sum = sum_over_warps(sum);
        if (WARP_IN_BLOCK == 0 && column < width) {
            out[part * width + column] = accumulate ? out[part * width + column] + sum : sum;
        }
    }

    Work<SumDown> work() const {
        int64_t parts = CEIL_DIV(rows, each);
        return {*this, parts * CEIL_DIV(width, WARP),
                (rows + parts * (1 + accumulate)) * width * FLOAT};
    }
};

void sum_down(Stream *stream, const SumDown &sum) {
    submit(stream, sum, sum.work().blocks, sum.work().bytes);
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
        sum = sum_over_warps(warp_sum(sum));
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
        sum_down(stream, {out, partial, blocks, blocks, 1, 1, false});
    }
}

} // namespace

void add_parts_late(Stream *stream, float *out, const float *partial, int64_t width, int64_t stride,
                    int64_t parts) {
    const Work<SumDown> work = SumDown{out, partial, parts, parts, width, stride, true}.work();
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
        sum_down(stream, {partial, x, rows, MOST_ROWS, width, width, false});
        x = partial;
        rows = parts;
    }
    sum_down(stream, {DATA(out), x, rows, rows, width, width, true});
}

OP(square_sum, SquareSumArgs) {
    total(stream, DATA(out), a->x, SQUARES);
}

OP(count_labels, CountLabelsArgs) {
    total(stream, DATA(count), a->labels, PRESENT);
}
