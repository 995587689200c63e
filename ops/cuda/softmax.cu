#include "ops/cuda/launch.cuh"

namespace {

/* A row is one query of one head. */
struct Softmax {
    KERNEL("softmax");
    float *scores;
    int64_t rows, queries, keys;
    float scale;

    DEVICE void run(int64_t block) const {
        EACH_WARP(row, rows);
        int64_t seen = keys - queries + row % queries + 1;
        float *x = scores + row * keys;
        float top = -INFINITY;
        FOR_LANE(k, seen) {
            top = fmaxf(top, x[k]);
        }
        top = warp_max(top);
        float total = 0;
        FOR_LANE(k, keys) {
            x[k] = k < seen ? expf((x[k] - top) * scale) : 0;
            total += x[k];
        }
        total = warp_sum(total);
        FOR_LANE(k, seen) {
            x[k] /= total;
        }
    }
};

struct MeanOfHeads {
    KERNEL("mean_of_heads");
    float *mean;
    const float *x;
    int64_t count, heads, size;

    DEVICE void run(int64_t block) const {
        EACH_THREAD(i, count);
        float sum = 0;
        for (int64_t head = 0; head < heads; head++) {
            sum += x[(i / size * heads + head) * size + i % size];
        }
        mean[i] = sum / (float)heads;
    }
};

struct SoftmaxBackward {
    KERNEL("softmax_backward");
    float *shares;
    const float *d_mean;
    int64_t rows, heads, queries, keys;
    float scale;

    DEVICE void run(int64_t block) const {
        EACH_WARP(row, rows);
        float *p = shares + row * keys;
        const float *d = d_mean + (row / (heads * queries) * queries + row % queries) * keys;
        float dot = 0;
        FOR_LANE(k, keys) {
            dot += p[k] * d[k];
        }
        dot = warp_sum(dot);
        FOR_LANE(k, keys) {
            p[k] *= (d[k] - dot) * scale;
        }
    }
};

} // namespace

OP(softmax, SoftmaxArgs) {
    const int64_t *size = a->x.shape;
    int64_t rows = size[0] * size[1] * size[2];
    int64_t means = tensor_count(a->mean);
    submit(stream, Softmax{DATA(x), rows, size[2], size[3], a->scale}, blocks_for_warps(rows),
           2 * bytes_of(a->x));
    if (means > 0) {
        submit(stream, MeanOfHeads{DATA(mean), DATA(x), means, size[1], size[2] * size[3]},
               blocks_for_threads(means), bytes_of(a->x) + bytes_of(a->mean));
    }
}

OP(softmax_backward, SoftmaxBackwardArgs) {
    const int64_t *size = a->forward.x.shape;
    int64_t rows = size[0] * size[1] * size[2];
    submit(stream,
           SoftmaxBackward{DATA(forward.x), DATA(d_mean), rows, size[1], size[2], size[3],
                           a->forward.scale / (float)size[1]},
           blocks_for_warps(rows), 2 * bytes_of(a->forward.x) + bytes_of(a->d_mean));
}
