#include "ops/cuda/quads.cuh"

namespace {

/* A row is one query of one head. */
struct Softmax {
    KERNEL("softmax");
    float *scores;
    Rows rows;
    uint32_t queries;
    float scale;
    bool whole;

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const Row row(rows, block);
        const int32_t seen = rows.width - queries + row.index % queries + 1;
        float *x = row.in(scores);
        auto visible = [&](Place<WHOLE> at) {
            const Quad all = at.load(x);
            return Quad::of([&](int i) { return at.column + i < seen ? all.v[i] : -INFINITY; });
        };
        float top = -INFINITY;
        FOR_PLACES(at, row.spread, row.width) {
            const Quad q = visible(at);
            top = fmaxf(fmaxf(top, q.v[0]), fmaxf(fmaxf(q.v[1], q.v[2]), q.v[3]));
        }
        top = row.spread.max_along(top);
        float total = 0;
        FOR_PLACES(at, row.spread, row.width) {
            const Quad below = (visible(at) - top) * scale;
            const Quad weights = Quad::of([&](int i) { return expf(below.v[i]); });
            at.store(x, weights);
            total += weights.sum();
        }
        const float share = 1 / row.spread.sum_along(total);
        FOR_PLACES(at, row.spread, row.width) {
            at.store(x, at.load(x) * share);
        }
    }

    BY_ALIGNMENT
};

/* A row is one query of one group. */
struct MeanOfHeads {
    KERNEL("mean_of_heads");
    float *mean;
    const float *x;
    Rows rows;
    uint32_t heads, queries;
    bool whole;

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const Row row(rows, block);
        const int32_t first = row.index / queries * heads * queries + row.index % queries;
        FOR_PLACES(at, row.spread, row.width) {
            Quad sum = {};
            for (uint32_t head = 0; head < heads; head++) {
                sum += at.load(row_of(x, first + head * queries, row.width));
            }
            at.store(row.in(mean), sum * (1 / (float)heads));
        }
    }

    BY_ALIGNMENT
};

struct SoftmaxBackward {
    KERNEL("softmax_backward");
    float *shares;
    const float *d_mean;
    Rows rows;
    uint32_t heads, queries;
    float scale;
    bool whole;

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const Row row(rows, block);
        float *p = row.in(shares);
        const float *d = row_of(
            d_mean, row.index / (heads * queries) * queries + row.index % queries, row.width);
        float dot = 0;
        FOR_PLACES(at, row.spread, row.width) {
            dot += (at.load(p) * at.load(d)).sum();
        }
        dot = row.spread.sum_along(dot);
        FOR_PLACES(at, row.spread, row.width) {
            at.store(p, at.load(p) * ((at.load(d) - dot) * scale));
        }
    }

    BY_ALIGNMENT
};

} // namespace

OP(softmax, SoftmaxArgs) {
    const int64_t *size = a->x.shape;
    const uint32_t heads = (uint32_t)size[1];
    const uint32_t queries = (uint32_t)size[2];
    const Rows rows = rows_of(size[0] * heads * queries, size[3]);
    const bool whole = are_whole(rows.width, {DATA(x), DATA(mean)});
    submit(stream, Softmax{DATA(x), rows, queries, a->scale, whole}, rows.blocks(),
           2 * bytes_of(a->x));
    if (tensor_count(a->mean) > 0) {
        const Rows means = rows_of(size[0] * queries, size[3]);
        submit(stream, MeanOfHeads{DATA(mean), DATA(x), means, heads, queries, whole},
               means.blocks(), bytes_of(a->x) + bytes_of(a->mean));
    }
}

OP(softmax_backward, SoftmaxBackwardArgs) {
    const int64_t *size = a->forward.x.shape;
    const uint32_t heads = (uint32_t)size[1];
    const uint32_t queries = (uint32_t)size[2];
    const Rows rows = rows_of(size[0] * heads * queries, size[3]);
    submit(stream,
           SoftmaxBackward{DATA(forward.x), DATA(d_mean), rows, heads, queries,
                           a->forward.scale / (float)heads,
                           are_whole(rows.width, {DATA(forward.x), DATA(d_mean)})},
           rows.blocks(), 2 * bytes_of(a->forward.x) + bytes_of(a->d_mean));
}
