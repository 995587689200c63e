/* Arithmetic on single elements, which several kernels do to a result before they store it. */
#pragma once

#include "ops/cuda/launch.cuh"

static inline Clock *clock_of(const Tensor &clock) {
    return (Clock *)tensor_integers(&clock);
}

/* A Dropout. With no clock it is off. */
struct Mask {
    const Clock *clock;
    uint32_t site, threshold, windows, first_slot, first_time;
    float scale;

    DEVICE uint32_t site_key() const {
        return clock ? dropout_site_key(clock, site) : 0;
    }

    DEVICE uint32_t row_key(uint32_t key, int64_t row) const {
        return clock ? dropout_row_key(key, first_slot + (uint32_t)row % windows,
                                       first_time + (uint32_t)row / windows)
                     : 0;
    }

    DEVICE bool drops(uint32_t key, int64_t channel) const {
        return clock && hash_next(key, (uint32_t)channel) < threshold;
    }

    DEVICE float apply(float x, uint32_t key, int64_t channel) const {
        return drops(key, channel) ? 0 : x * scale;
    }
};

static inline Mask mask_of(const Dropout &d) {
    return {d.rate > 0 ? clock_of(d.clock) : nullptr,
            d.site,
            dropout_threshold(d.rate),
            (uint32_t)d.windows,
            (uint32_t)d.first_slot,
            (uint32_t)d.first_time,
            1 / (1 - d.rate)};
}

/* ELU(x + context), or with `on` false just x. */
struct Elu {
    const float *context;
    uint32_t windows;
    bool on;

    DEVICE float apply(float x, int64_t row, int64_t column, int64_t width) const {
        x += context ? context[(uint32_t)row % windows * width + column] : 0;
        return on && x <= 0 ? expm1f(x) : x;
    }
};

static inline Elu elu_of(bool on, const Tensor &context) {
    return {tensor_floats(&context), (uint32_t)context.shape[0], on};
}
