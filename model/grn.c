#include "model/grn.h"

Grn grn_create(Params *params, Name name, int64_t width, Region region) {
    Grn grn;
    grn.fc1 = linear_create(params, name_of("%s.fc1", name.text), width, width, region, region);
    grn.fc2 = linear_create(params, name_of("%s.fc2", name.text), width, width, region, region);
    grn.gate = gate_create(params, name, width, width, region, region);
    grn.site = params->dropout_sites++;
    return grn;
}

void grn_rest_forward(Pass *pass, Tensor out, GrnState *state, const Grn *grn, Tensor x,
                      Tensor hidden) {
    const Epilogue drop = {.dropout = pass_dropout(pass, grn->site)};
    state->x = x;
    state->hidden = hidden;
    Tensor second = linear_forward(pass, &grn->fc2, hidden, &drop);
    gate_forward(pass, out, &state->gate, &grn->gate, second, x);
}

Tensor grn_rest_backward(Pass *pass, Tensor d, const GrnState *state, const Grn *grn) {
    const Epilogue undrop = {.dropout = pass_dropout(pass, grn->site),
                             .d_bias = pass_gradient(pass, grn->fc2.bias)};
    const Epilogue unbend = {.elu_output = state->hidden,
                             .d_bias = pass_gradient(pass, grn->fc1.bias)};
    Tensor d_second = pass_take_like(pass, d);
    Tensor d_hidden = pass_take_like(pass, d);
    gate_backward(pass, d, d_second, &state->gate, &grn->gate, &undrop);
    return linear_backward(pass, d_hidden, &grn->fc2, state->hidden, d_second, &unbend);
}

Tensor grn_forward(Pass *pass, Tensor out, GrnState *state, const Grn *grn, Tensor x,
                   Tensor context) {
    const Epilogue bend = {.elu = true, .context = context};
    grn_rest_forward(pass, out, state, grn, x, linear_forward(pass, &grn->fc1, x, &bend));
    return out;
}

void grn_backward(Pass *pass, Tensor d, Tensor d_context, const GrnState *state, const Grn *grn) {
    int64_t used = pass->arena->used;
    Tensor d_hidden = grn_rest_backward(pass, d, state, grn);
    context_backward(pass, d_context, d_hidden);
    linear_backward_into(pass, d, &grn->fc1, state->x, d_hidden);
    pass_give_back(pass, used);
}

void context_backward(Pass *pass, Tensor d_context, Tensor d_hidden) {
    int64_t size = tensor_count(d_context);
    if (size > 0) {
        Tensor by_time = tensor_reshape(d_hidden, SHAPE(tensor_count(d_hidden) / size, size));
        ops_sum_rows(pass->ops, &(SumRowsArgs){tensor_reshape(d_context, SHAPE(size)), by_time});
    }
}
