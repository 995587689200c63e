/* The gated residual network (section 4.1): gate(dropout(fc2(ELU(fc1(x) + context))), skip x). */
#pragma once

#include "model/gate.h"

typedef struct Grn {
    Linear fc1, fc2;
    Gate gate;
    uint32_t site;
} Grn;

typedef struct GrnState {
    Tensor x, hidden;
    GateArgs gate;
} GrnState;

Grn grn_create(Params *params, Name name, int64_t width, Region region);

/* `context` is [windows, width], already through its linear map, or none. Returns out. */
Tensor grn_forward(Pass *pass, Tensor out, GrnState *state, const Grn *grn, Tensor x,
                   Tensor context);

/* The context's gradient is added to d_context. */
void grn_backward(Pass *pass, Tensor d, Tensor d_context, const GrnState *state, const Grn *grn);

/* The same after the ELU, for a caller who has a cheaper way to `hidden`. The backward pass returns
 * the gradient of the ELU's input in new memory, and adds its sums to that of fc1's bias. */
void grn_rest_forward(Pass *pass, Tensor out, GrnState *state, const Grn *grn, Tensor x,
                      Tensor hidden);
Tensor grn_rest_backward(Pass *pass, Tensor d, const GrnState *state, const Grn *grn);

/* d_context[windows, width] += d_hidden, summed over time. */
void context_backward(Pass *pass, Tensor d_context, Tensor d_hidden);
