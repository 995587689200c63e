/* Interpretable multi-head attention (section 4.4): every head shares one value projection.
 *
 * Only the horizon asks, so the projections of the keys and values are moved to its side:
 * q (x Wk^T)^T = (q Wk) x^T, and A (x Wv^T) = (A x) Wv^T. No weight then meets every time step. */
#pragma once

#include "model/linear.h"

typedef struct Attention {
    Linear query, key, value, out;
    int64_t heads;
} Attention;

typedef struct AttentionState {
    Tensor x, asking; /* `asking` is the horizon's rows of x */
    Tensor query, probes;
    SoftmaxArgs softmax;
    Tensor weights; /* [windows, horizon, steps]: the mean over heads */
    Tensor mixed, value;
} AttentionState;

Attention attention_create(Params *params, int64_t width, int64_t heads);

/* From x [steps * windows, width] to [horizon * windows, width]. */
Tensor attention_forward(Pass *pass, AttentionState *state, const Attention *attention, Tensor x,
                         int64_t horizon, const Epilogue *then);

/* Overwrites d_x. */
void attention_backward(Pass *pass, Tensor d_x, const AttentionState *state,
                        const Attention *attention, Tensor d_out);
