/* A gated linear unit, added to a skip connection and normalised (the paper's equations 2 and 5).
 */
#pragma once

#include "model/linear.h"

typedef struct Gate {
    Linear linear; /* gives [value, gate] */
    Param scale, shift;
} Gate;

Gate gate_create(Params *params, Name name, int64_t inputs, int64_t outputs, Region linear,
                 Region norm);

/* out = LayerNorm(skip + value * sigmoid(gate)), where [value, gate] = x W^T + b. Returns out. */
Tensor gate_forward(Pass *pass, Tensor out, GateArgs *state, const Gate *gate, Tensor x,
                    Tensor skip);

/* d becomes the gradient of skip. That of x goes through `then` to d_x, which is returned. */
Tensor gate_backward(Pass *pass, Tensor d, Tensor d_x, const GateArgs *state, const Gate *gate,
                     const Epilogue *then);
