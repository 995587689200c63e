#include "model/linear.h"

Linear linear_create(Params *params, Name name, int64_t inputs, int64_t outputs, Region weight,
                     Region bias) {
    Start start = {START_UNIFORM, 1 / sqrtf((float)inputs)};
    Linear linear = {0};
    linear.weight =
        params_add(params, name_of("%s.weight", name.text), weight, outputs, inputs, start);
    if (bias != NO_BIAS) {
        linear.bias = params_add(params, name_of("%s.bias", name.text), bias, 0, outputs, start);
    }
    return linear;
}

Tensor linear_forward(Pass *pass, const Linear *linear, Tensor x, const Epilogue *then) {
    Tensor y = pass_take(pass, x.shape[0], linear->weight.rows);
    ops_gemm(pass->ops, &(GemmArgs){.out = y,
                                    .a = x,
                                    .b = tensor_transpose(pass_value(pass, linear->weight)),
                                    .bias = pass_value(pass, linear->bias),
                                    .then = then});
    return y;
}

/* `to_x` lacks only the weight. */
static void backward(Pass *pass, GemmArgs *to_x, const Linear *linear, Tensor x) {
    to_x->b = pass_value(pass, linear->weight);
    ops_fork(pass->ops);
    pass_multiply_add(pass, pass_gradient(pass, linear->weight), tensor_transpose(to_x->a), x);
    ops_branch(pass->ops);
    ops_gemm(pass->ops, to_x);
    ops_join(pass->ops);
}

Tensor linear_backward(Pass *pass, Tensor d_x, const Linear *linear, Tensor x, Tensor d_y,
                       const Epilogue *then) {
    backward(pass, &(GemmArgs){.out = d_x, .a = d_y, .then = then}, linear, x);
    return d_x;
}

void linear_backward_into(Pass *pass, Tensor d_x, const Linear *linear, Tensor x, Tensor d_y) {
    backward(pass, &(GemmArgs){.out = d_x, .a = d_y, .accumulate = true}, linear, x);
}

void linear_bias_backward(Pass *pass, const Linear *linear, Tensor d_y) {
    ops_sum_rows(pass->ops, &(SumRowsArgs){pass_gradient(pass, linear->bias), d_y});
}
