/* A load must wait for an earlier store to part of the same vector, and short rows share their
 * vectors. So each stage runs over a group of rows, and their ragged ends are stored last. */
#include "ops/cpu/kernels/kernels.h"

enum { GROUP = 8 };

/* A selection's few weights stay in one register. */
INLINE void softmax_narrow(float *x, const int64_t *seen, const int rows, int keys, float scale) {
    Vec shares[GROUP];
    for (int r = 0; r < rows; r++) {
        Vec scores = vec_first(vec_load(x + r * keys, keys), (int)seen[r], -INFINITY);
        Vec e = vec_first(vec_exp((scores - vec_greatest(scores)) * scale), (int)seen[r], 0);
        shares[r] = e / vec_sum(e);
    }
    for (int r = 0; r < rows; r++) {
        vec_store(x + r * keys, shares[r], keys);
    }
}

INLINE void softmax_wide(float *x, const int64_t *seen, int rows, int64_t keys, float scale) {
    Vec tops[GROUP];
    Vec ends[GROUP];
    for (int r = 0; r < rows; r++) {
        const float *row = x + r * keys;
        Vec top = vec_all(-INFINITY);
        FOR_VECTORS(c, n, seen[r],
                    top = vec_max(top, vec_first(vec_load(row + c, n), n, -INFINITY)););
        tops[r] = vec_greatest(top);
    }
    for (int r = 0; r < rows; r++) {
        float *row = x + r * keys;
        Vec total = {0};
        Vec end = {0};
        FOR_VECTORS(c, n, seen[r], {
            Vec e = vec_first(vec_exp((vec_load(row + c, n) - tops[r]) * scale), n, 0);
            if (n == LANES) {
                vec_store(row + c, e, n);
            } else {
                end = e;
            }
            total += e;
        });
        Vec inverse = 1 / vec_sum(total);
        for (int64_t c = 0; c + LANES <= seen[r]; c += LANES) {
            vec_store(row + c, vec_load(row + c, LANES) * inverse, LANES);
        }
        ends[r] = end * inverse;
    }
    for (int r = 0; r < rows; r++) {
        int64_t whole = seen[r] / LANES * LANES;
        FOR_VECTORS(c, n, keys - whole,
                    vec_store(x + r * keys + whole + c, c == 0 ? ends[r] : (Vec){0}, n););
    }
}

KERNEL(softmax, SoftmaxArgs) {
    const int64_t heads = a->x.shape[1];
    const int64_t queries = a->x.shape[2];
    const int64_t keys = a->x.shape[3];
    const int64_t size = queries * keys;
    float *x = DATA(x);
    const int64_t count = a->x.shape[0] * heads * queries;
    for (int64_t first = 0, query = 0; first < count; first += GROUP) {
        int rows = (int)MIN(GROUP, count - first);
        int64_t seen[GROUP];
        for (int r = 0; r < rows; r++) {
            seen[r] = keys - queries + query + 1;
            query = query + 1 < queries ? query + 1 : 0;
        }
        if (keys < LANES) {
            softmax_narrow(x + first * keys, seen, rows, (int)keys, a->scale);
        } else {
            softmax_wide(x + first * keys, seen, rows, keys, a->scale);
        }
    }
    float *mean = DATA(mean);
    for (int64_t group = 0; mean && group < a->x.shape[0]; group++) {
        FOR_VECTORS(c, n, size, {
            Vec sum = {0};
            for (int64_t head = 0; head < heads; head++) {
                sum += vec_load(x + (group * heads + head) * size + c, n);
            }
            vec_store(mean + group * size + c, sum / (float)heads, n);
        });
    }
}

KERNEL(softmax_backward, SoftmaxBackwardArgs) {
    const int64_t *shape = a->forward.x.shape;
    const int64_t keys = shape[3];
    const float scale = a->forward.scale / (float)shape[1];
    float *p = DATA(forward.x);
    for (int64_t group = 0; group < shape[0]; group++) {
        for (int64_t head = 0; head < shape[1]; head++) {
            const float *d = DATA(d_mean) + group * shape[2] * keys;
            for (int64_t q = 0; q < shape[2]; q++, p += keys, d += keys) {
                Vec dot = {0};
                FOR_VECTORS(c, n, keys, dot += vec_load(p + c, n) * vec_load(d + c, n););
                dot = vec_sum(dot);
                FOR_VECTORS(c, n, keys, {
                    vec_store(p + c, vec_load(p + c, n) * (vec_load(d + c, n) - dot) * scale, n);
                });
            }
        }
    }
}
