#include "ops/cpu/kernels/kernels.h"

KERNEL(zero, ZeroArgs) {
    memset(tensor_data(a->out), 0, (size_t)tensor_count(a->out) * dtype_size(a->out.type));
}

KERNEL(add, AddArgs) {
    float *out = DATA(out);
    const float *x = DATA(x);
    int64_t count = tensor_count(a->x);
    FOR_VECTORS(c, n, count, vec_add_to(out + c, vec_load(x + c, n), n););
}

KERNEL(sum_rows, SumRowsArgs) {
    enum { AT_ONCE = 8 };
    int64_t width = a->x.shape[1];
    float *out = DATA(out);
    for (int64_t first = 0; first < a->x.shape[0]; first += AT_ONCE) {
        const float *x = DATA(x) + first * width;
        int64_t rows = MIN(AT_ONCE, a->x.shape[0] - first);
        FOR_VECTORS(c, n, width, {
            Vec sum = {0};
            for (int64_t r = 0; r < rows; r++) {
                sum += vec_load(x + r * width + c, n);
            }
            vec_add_to(out + c, sum, n);
        });
    }
}

static void elu(const Tensor *out, const Tensor *contexts) {
    const float *context = tensor_floats(contexts);
    int64_t count = tensor_count(*out);
    int64_t period = context ? tensor_count(*contexts) : count;
    for (float *x = tensor_floats(out), *end = x + count; x < end; x += period) {
        FOR_VECTORS(c, n, period, {
            Vec sum = vec_load(x + c, n) + (context ? vec_load(context + c, n) : (Vec){0});
            Vec negative = vec_exp(vec_min((Vec){0}, sum)) - 1;
            vec_store(x + c, vec_max((Vec){0}, sum) + negative, n);
        });
    }
}

static void elu_backward(float *d, const float *y, int64_t count) {
    FOR_VECTORS(c, n, count, {
        Vec slope = vec_min((Vec){0}, vec_load(y + c, n)) + 1;
        vec_store(d + c, vec_load(d + c, n) * slope, n);
    });
}

INLINE void drop_rows(const DropoutArgs *a, const int64_t width) {
    const Dropout mask = a->dropout;
    int64_t windows = mask.rate > 0 ? mask.windows : 1;
    uint32_t site_key = mask.rate > 0 ? dropout_site_key(clock_of(&mask.clock), mask.site) : 0;
    uint32_t threshold = dropout_threshold(mask.rate);
    float scale = 1 / (1 - mask.rate);
    float *out = DATA(out);
    const float *x = DATA(x);
    for (int64_t t = 0, steps = a->x.shape[0] / windows; t < steps; t++) {
        for (int64_t w = 0; w < windows; w++, x += width, out += width) {
            uint32_t key = dropout_row_key(site_key, mask.first_slot + w, mask.first_time + t);
            VecU counters = key + (VecU)(vec_lane_numbers() + 1) * HASH_STRIDE;
            FOR_VECTORS(c, n, width, {
                VecU random = counters + (uint32_t)c * HASH_STRIDE;
                SCRAMBLE(random);
                Vec kept = vec_where(random >= threshold, vec_load(x + c, n) * scale, (Vec){0});
                vec_store(out + c, kept, n);
            });
        }
    }
}

KERNEL(dropout, DropoutArgs) {
    BY_WIDTH(a->x.shape[1], drop_rows, a);
}

/* The callers' blocks fit the cache, so a pass for each part costs little. */
void epilogue_run(Stream *stream, const Tensor *out, const Epilogue *a) {
    if (a->elu) {
        elu(out, &a->context);
    }
    if (DATA(elu_output)) {
        elu_backward(tensor_floats(out), DATA(elu_output), tensor_count(*out));
    }
    if (a->dropout.rate > 0) {
        VARIANT_OF(cpu_dropout)(stream, &(DropoutArgs){*out, *out, a->dropout});
    }
    if (DATA(d_bias)) {
        VARIANT_OF(cpu_sum_rows)(stream, &(SumRowsArgs){a->d_bias, *out});
    }
}
