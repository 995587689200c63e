/* What a block of the network needs on its way forward or backward.
 *
 * A block's forward function keeps in a state what its backward function will want, and takes
 * that memory from the arena. The backward function works in place: `d` comes in as the gradient
 * of the block's output and leaves as that of its input. It gives back the memory that it takes. */
#pragma once

#include "model/params.h"
#include "ops/arena.h"

typedef struct Pass {
    Ops *ops;
    Arena *arena;
    Tensor values[REGION_COUNT], gradients[REGION_COUNT];
    int64_t windows;                /* of this shard: the rows of one time step */
    int64_t first_slot, first_time; /* where its rows lie in the whole batch */
    Tensor clock;
    float dropout;
    bool training; /* there will be a backward pass */
    bool sliding;  /* each window is the one before it, a bar on, so they share their past */
    bool forked;   /* blocks run abreast, so none may reuse another's memory */
} Pass;

static inline Tensor pass_value(const Pass *pass, Param param) {
    return param_view(param, pass->values[param.region]);
}

static inline Tensor pass_gradient(const Pass *pass, Param param) {
    return param_view(param, pass->gradients[param.region]);
}

static inline Tensor pass_take(Pass *pass, int64_t rows, int64_t columns) {
    return arena_take(pass->arena, pass->ops, SHAPE(rows, columns));
}

static inline Tensor pass_take_like(Pass *pass, Tensor x) {
    return arena_take(pass->arena, pass->ops, tensor_shape(x));
}

static inline Tensor pass_take_zeros(Pass *pass, Tensor like) {
    Tensor zeros = pass_take_like(pass, like);
    ops_zero(pass->ops, &(ZeroArgs){zeros});
    return zeros;
}

/* Gives back all that was taken since the arena's `used` had this value. */
static inline void pass_give_back(Pass *pass, int64_t used) {
    if (!pass->forked) {
        pass->arena->used = used;
    }
}

static inline Dropout pass_dropout(const Pass *pass, uint32_t site) {
    return (Dropout){.clock = pass->clock,
                     .rate = pass->dropout,
                     .site = site,
                     .windows = pass->windows,
                     .first_slot = pass->first_slot,
                     .first_time = pass->first_time};
}

/* out = a b */
static inline void pass_multiply(Pass *pass, Tensor out, Tensor a, Tensor b) {
    ops_gemm(pass->ops, &(GemmArgs){.out = out, .a = a, .b = b});
}

/* out += a b */
static inline void pass_multiply_add(Pass *pass, Tensor out, Tensor a, Tensor b) {
    ops_gemm(pass->ops, &(GemmArgs){.out = out, .a = a, .b = b, .accumulate = true});
}

/* The rows of `count` time steps from `first`. */
static inline Tensor pass_steps(const Pass *pass, Tensor x, int64_t first, int64_t count) {
    return tensor_narrow(x, 0, first * pass->windows, count * pass->windows);
}
