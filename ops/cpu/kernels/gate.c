/* A row needs its moments before it can be normalised, and those are long chains of dependent
 * instructions. So each stage runs over a group of rows, and the chains of different rows overlap.
 */
#include "ops/cpu/kernels/kernels.h"

enum { GROUP = 8 };

INLINE void gate_rows(const GateArgs *a, const int64_t width) {
    const float share = 1 / (float)width;
    const float *scale = DATA(scale);
    const float *shift = DATA(shift);
    for (int64_t first = 0; first < a->out.shape[0]; first += GROUP) {
        int64_t rows = MIN(GROUP, a->out.shape[0] - first);
        const float *skip = DATA(skip) + first * width;
        float *gates = DATA(gates) + first * 2 * width;
        float *out = DATA(out) + first * width;
        float *moments = DATA(moments) + first * 2;
        for (int64_t r = 0; r < rows; r++) {
            float *value = gates + r * 2 * width;
            Vec total = {0};
            FOR_VECTORS(c, n, width, {
                Vec open = vec_sigmoid(vec_load(value + width + c, n));
                Vec z = vec_load(skip + r * width + c, n) + vec_load(value + c, n) * open;
                vec_store(value + width + c, open, n);
                vec_store(out + r * width + c, z, n);
                total += z;
            });
            moments[2 * r] = vec_sum(total)[0] * share;
        }
        for (int64_t r = 0; r < rows; r++) {
            Vec squares = {0};
            FOR_VECTORS(c, n, width, {
                Vec centred = vec_first(vec_load(out + r * width + c, n) - moments[2 * r], n, 0);
                squares += centred * centred;
            });
            moments[2 * r + 1] = 1 / sqrtf(vec_sum(squares)[0] * share + NORM_EPSILON);
        }
        for (int64_t r = 0; r < rows; r++, out += width) {
            float mean = moments[2 * r];
            float inverse = moments[2 * r + 1];
            FOR_VECTORS(c, n, width, {
                Vec normal = (vec_load(out + c, n) - mean) * inverse;
                vec_store(out + c, normal * vec_load(scale + c, n) + vec_load(shift + c, n), n);
            });
        }
    }
}

KERNEL(gate, GateArgs) {
    GemmArgs linear = {
        .out = a->gates, .a = a->x, .b = tensor_transpose(a->weight), .bias = a->bias};
    VARIANT_OF(cpu_gemm)(stream, &linear);
    BY_WIDTH(a->out.shape[1], gate_rows, a);
}

/* A group of rows during the backward pass. */
typedef struct Group {
    int64_t rows, width;
    const float *skip, *moments;
    float *gates, *d;
    float mean_d[GROUP], mean_d_normal[GROUP];
} Group;

INLINE Vec normalised(const Group *g, int64_t r, int64_t c, int n) {
    const float *value = g->gates + r * 2 * g->width + c;
    Vec z = vec_load(g->skip + r * g->width + c, n) +
            vec_load(value, n) * vec_load(value + g->width, n);
    return (z - g->moments[2 * r]) * g->moments[2 * r + 1];
}

INLINE void find_row_means(Group *g, const float *scale) {
    for (int64_t r = 0; r < g->rows; r++) {
        Vec total = {0};
        Vec weighted = {0};
        FOR_VECTORS(c, n, g->width, {
            Vec d = vec_load(g->d + r * g->width + c, n) * vec_load(scale + c, n);
            total += d;
            weighted += d * normalised(g, r, c, n);
        });
        g->mean_d[r] = vec_sum(total)[0] / (float)g->width;
        g->mean_d_normal[r] = vec_sum(weighted)[0] / (float)g->width;
    }
}

/* Down the rows, so that the four column sums stay in registers. */
INLINE void columns_backward(const GateBackwardArgs *a, const Group *g, int64_t c, int n) {
    Vec scale = vec_load(DATA(forward.scale) + c, n);
    Vec d_scale = {0};
    Vec d_shift = {0};
    Vec d_value_bias = {0};
    Vec d_gate_bias = {0};
    for (int64_t r = 0; r < g->rows; r++) {
        float *value = g->gates + r * 2 * g->width + c;
        Vec d = vec_load(g->d + r * g->width + c, n);
        Vec normal = normalised(g, r, c, n);
        Vec d_z = (d * scale - g->mean_d[r] - normal * g->mean_d_normal[r]) * g->moments[2 * r + 1];
        Vec open = vec_load(value + g->width, n);
        Vec d_value = d_z * open;
        Vec d_gate = d_value * vec_load(value, n) * (1 - open);
        vec_store(g->d + r * g->width + c, d_z, n);
        vec_store(value, d_value, n);
        vec_store(value + g->width, d_gate, n);
        d_scale += d * normal;
        d_shift += d;
        d_value_bias += d_value;
        d_gate_bias += d_gate;
    }
    vec_add_to(DATA(d_scale) + c, d_scale, n);
    vec_add_to(DATA(d_shift) + c, d_shift, n);
    vec_add_to(DATA(d_bias) + c, d_value_bias, n);
    vec_add_to(DATA(d_bias) + g->width + c, d_gate_bias, n);
}

INLINE void gate_rows_backward(const GateBackwardArgs *a, const int64_t width) {
    for (int64_t first = 0; first < a->d.shape[0]; first += GROUP) {
        Group group = {.rows = MIN(GROUP, a->d.shape[0] - first),
                       .width = width,
                       .skip = DATA(forward.skip) + first * width,
                       .moments = DATA(forward.moments) + first * 2,
                       .gates = DATA(forward.gates) + first * 2 * width,
                       .d = DATA(d) + first * width};
        find_row_means(&group, DATA(forward.scale));
        FOR_VECTORS(c, n, width, columns_backward(a, &group, c, n););
    }
}

KERNEL(gate_backward, GateBackwardArgs) {
    BY_WIDTH(a->d.shape[1], gate_rows_backward, a);
}
