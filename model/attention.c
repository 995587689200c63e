#include "model/attention.h"

Attention attention_create(Params *params, int64_t width, int64_t heads) {
    const Region region = REGION_SHARDS;
    int64_t head = width / heads;
    Attention a = {.heads = heads};
    a.query = linear_create(params, name_of("attention.query"), width, width, region, NO_BIAS);
    a.key = linear_create(params, name_of("attention.key"), width, width, region, NO_BIAS);
    a.value = linear_create(params, name_of("attention.value"), width, head, region, NO_BIAS);
    a.out = linear_create(params, name_of("attention.out"), head, width, region, NO_BIAS);
    return a;
}

/* Time-major rows as [windows, rows of each window, width]. */
static Tensor by_window(const Pass *pass, Tensor x) {
    int64_t windows = pass->windows;
    return tensor_swap(tensor_reshape(x, SHAPE(x.shape[0] / windows, windows, x.shape[1])), 0, 1);
}

/* [heads, rows, width / heads] */
static Tensor columns_by_head(const Attention *a, Tensor x) {
    return tensor_swap(tensor_reshape(x, SHAPE(x.shape[0], a->heads, x.shape[1] / a->heads)), 0, 1);
}

/* [heads, rows / heads, width] */
static Tensor rows_by_head(const Attention *a, Tensor x) {
    return tensor_reshape(x, SHAPE(a->heads, x.shape[0] / a->heads, x.shape[1]));
}

/* [windows, heads * horizon, steps] */
static Tensor scores_of(const AttentionState *state) {
    const int64_t *size = state->softmax.x.shape;
    return tensor_reshape(state->softmax.x, SHAPE(size[0], size[1] * size[2], size[3]));
}

Tensor attention_forward(Pass *pass, AttentionState *s, const Attention *a, Tensor x,
                         int64_t horizon, const Epilogue *then) {
    int64_t windows = pass->windows;
    int64_t steps = x.shape[0] / windows;
    int64_t width = x.shape[1];
    s->x = x;
    s->asking = pass_steps(pass, x, steps - horizon, horizon);
    s->query = linear_forward(pass, &a->query, s->asking, NULL);
    s->probes = pass_take(pass, a->heads * horizon * windows, width);
    pass_multiply(pass, rows_by_head(a, s->probes), columns_by_head(a, s->query),
                  rows_by_head(a, pass_value(pass, a->key.weight)));

    s->softmax = (SoftmaxArgs){.scale = 1 / sqrtf((float)a->value.weight.rows)};
    s->softmax.x = arena_take(pass->arena, pass->ops, SHAPE(windows, a->heads, horizon, steps));
    s->weights = scores_of(s);
    if (a->heads > 1) {
        s->weights = arena_take(pass->arena, pass->ops, SHAPE(windows, horizon, steps));
        s->softmax.mean = s->weights;
    }
    pass_multiply(pass, scores_of(s), by_window(pass, s->probes),
                  tensor_transpose(by_window(pass, x)));
    ops_softmax(pass->ops, &s->softmax);

    s->mixed = pass_take_like(pass, s->asking);
    pass_multiply(pass, by_window(pass, s->mixed), s->weights, by_window(pass, x));
    s->value = linear_forward(pass, &a->value, s->mixed, NULL);
    return linear_forward(pass, &a->out, s->value, then);
}

void attention_backward(Pass *pass, Tensor d_x, const AttentionState *s, const Attention *a,
                        Tensor d_out) {
    int64_t used = pass->arena->used;
    Tensor x = by_window(pass, s->x);
    Tensor d_value = pass_take_like(pass, s->value);
    Tensor d_mixed = pass_take_like(pass, s->mixed);
    linear_backward(pass, d_value, &a->out, s->value, d_out, NULL);
    d_mixed = by_window(pass, linear_backward(pass, d_mixed, &a->value, s->mixed, d_value, NULL));
    Tensor d_weights = pass_take_like(pass, s->weights);
    pass_multiply(pass, d_weights, d_mixed, tensor_transpose(x));
    pass_multiply(pass, by_window(pass, d_x), tensor_transpose(s->weights), d_mixed);

    ops_softmax_backward(pass->ops, &(SoftmaxBackwardArgs){s->softmax, d_weights});
    Tensor d_probes = pass_take_like(pass, s->probes);
    pass_multiply(pass, by_window(pass, d_probes), scores_of(s), x);
    pass_multiply_add(pass, by_window(pass, d_x), tensor_transpose(scores_of(s)),
                      by_window(pass, s->probes));

    Tensor d_query = pass_take_like(pass, s->query);
    pass_multiply(pass, columns_by_head(a, d_query), rows_by_head(a, d_probes),
                  tensor_transpose(rows_by_head(a, pass_value(pass, a->key.weight))));
    pass_multiply_add(pass, rows_by_head(a, pass_gradient(pass, a->key.weight)),
                      tensor_transpose(columns_by_head(a, s->query)), rows_by_head(a, d_probes));
    int64_t asking = s->asking.shape[0];
    linear_backward_into(pass, tensor_narrow(d_x, 0, d_x.shape[0] - asking, asking), &a->query,
                         s->asking, d_query);
    pass_give_back(pass, used);
}
