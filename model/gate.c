#include "model/gate.h"

Gate gate_create(Params *params, Name name, int64_t inputs, int64_t outputs, Region linear,
                 Region norm) {
    Gate gate;
    gate.linear =
        linear_create(params, name_of("%s.gate", name.text), inputs, 2 * outputs, linear, linear);
    gate.scale = params_add(params, name_of("%s.norm.weight", name.text), norm, 0, outputs,
                            (Start){START_CONSTANT, 1});
    gate.shift = params_add(params, name_of("%s.norm.bias", name.text), norm, 0, outputs,
                            (Start){START_CONSTANT, 0});
    return gate;
}

Tensor gate_forward(Pass *pass, Tensor out, GateArgs *state, const Gate *gate, Tensor x,
                    Tensor skip) {
    *state = (GateArgs){.out = out,
                        .skip = skip,
                        .x = x,
                        .weight = pass_value(pass, gate->linear.weight),
                        .bias = pass_value(pass, gate->linear.bias),
                        .scale = pass_value(pass, gate->scale),
                        .shift = pass_value(pass, gate->shift)};
    state->gates = pass_take(pass, x.shape[0], gate->linear.weight.rows);
    state->moments = pass_take(pass, x.shape[0], 2);
    ops_gate(pass->ops, state);
    return out;
}

Tensor gate_backward(Pass *pass, Tensor d, Tensor d_x, const GateArgs *state, const Gate *gate,
                     const Epilogue *then) {
    ops_gate_backward(pass->ops,
                      &(GateBackwardArgs){.forward = *state,
                                          .d = d,
                                          .d_scale = pass_gradient(pass, gate->scale),
                                          .d_shift = pass_gradient(pass, gate->shift),
                                          .d_bias = pass_gradient(pass, gate->linear.bias)});
    return linear_backward(pass, d_x, &gate->linear, state->x, state->gates, then);
}
