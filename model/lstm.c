#include "model/lstm.h"

Lstm lstm_create(Params *params, Name name, int64_t width) {
    const Start start = {START_UNIFORM, 1 / sqrtf((float)width)};
    const Region region = REGION_SHARDS;
    Lstm lstm;
    lstm.input =
        params_add(params, name_of("%s.weight_ih", name.text), region, 4 * width, width, start);
    lstm.state =
        params_add(params, name_of("%s.weight_hh", name.text), region, 4 * width, width, start);
    lstm.bias = params_add(params, name_of("%s.bias", name.text), region, 0, 4 * width, start);
    return lstm;
}

static LstmWeights views_of(const Lstm *lstm, Tensor region) {
    return (LstmWeights){param_view(lstm->input, region), param_view(lstm->state, region),
                         param_view(lstm->bias, region)};
}

void lstm_pack(Pass *pass, Tensor packed, const Lstm *lstm) {
    ops_lstm_pack(pass->ops, &(LstmPackArgs){packed, views_of(lstm, pass->values[REGION_SHARDS])});
}

LstmMemory lstm_forward(Pass *pass, Tensor y, LstmArgs *state, const Lstm *lstm, Tensor packed,
                        Tensor x, LstmMemory first) {
    int64_t windows = pass->windows;
    int64_t steps = x.shape[0] / windows;
    int64_t reserve = ops_lstm_reserve_size(pass->ops, steps, windows, x.shape[1], pass->training);
    *state = (LstmArgs){.y = y,
                        .x = x,
                        .h = first.h,
                        .c = first.c,
                        .weights = views_of(lstm, pass->values[REGION_SHARDS]),
                        .packed = packed,
                        .training = pass->training};
    state->last_c = pass_take_like(pass, first.c);
    state->reserve = arena_take(pass->arena, pass->ops, SHAPE(reserve));
    ops_lstm(pass->ops, state);
    return (LstmMemory){pass_steps(pass, y, steps - 1, 1), state->last_c};
}

void lstm_backward(Pass *pass, Tensor d_x, LstmMemory d_memory, const LstmArgs *state,
                   const Lstm *lstm, Tensor d_y) {
    LstmWeights d_weights = views_of(lstm, pass->gradients[REGION_SHARDS]);
    ops_lstm_backward(pass->ops,
                      &(LstmBackwardArgs){*state, d_y, d_x, d_memory.h, d_memory.c, d_weights});
}
