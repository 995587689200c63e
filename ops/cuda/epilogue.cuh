/* Arithmetic that several kernels do to a result before they store it. */
#pragma once

#include "ops/cuda/quads.cuh"

static inline Clock *clock_of(const Tensor &clock) {
    return (Clock *)tensor_integers(&clock);
}

/* A Dropout. With no clock it is off. */
struct Mask {
    const Clock *clock;
    uint32_t site, threshold, windows, first_slot, first_time;
    float scale;

    DEVICE uint32_t row_key(uint32_t row) const {
        if (!clock) {
            return 0;
        }
        return dropout_row_key(dropout_site_key(clock, site), first_slot + row % windows,
                               first_time + row / windows);
    }

    DEVICE bool drops(uint32_t key, uint32_t channel) const {
        return hash_next(key, channel) < threshold;
    }

    DEVICE Quad apply(Quad x, uint32_t key, int32_t column) const {
        if (!clock) {
            return x;
        }
        return Quad::of([&](int i) { return drops(key, column + i) ? 0 : x.v[i] * scale; });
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

    template <bool WHOLE> DEVICE Quad apply(Quad x, uint32_t row, Place<WHOLE> at) const {
        if (context) {
            x += at.load(row_of(context, row % windows, at.width));
        }
        if (!on) {
            return x;
        }
        const Quad below = Quad::of([&](int i) { return expm1f(x.v[i]); });
        return Quad::of([&](int i) { return x.v[i] <= 0 ? below.v[i] : x.v[i]; });
    }
};

static inline Elu elu_of(bool on, const Tensor &context) {
    return {tensor_floats(&context), (uint32_t)context.shape[0], on};
}
