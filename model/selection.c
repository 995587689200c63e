#include "model/selection.h"

static void create_weighing(Selection *s, Params *params, Name name, int64_t width,
                            bool has_context) {
    int count = s->variables.count;
    int64_t basis = variables_basis_rows(&s->variables, count);
    s->fc1 = linear_create(params, name_of("%s.fc1", name.text), count * width, width,
                           REGION_TABLES, REGION_SHARDS);
    if (has_context) {
        s->context = linear_create(params, name_of("%s.context", name.text), width, width,
                                   REGION_SHARDS, NO_BIAS);
    }
    s->fc2 = linear_create(params, name_of("%s.fc2", name.text), width, width, REGION_TABLES,
                           REGION_TABLES);
    s->skip = linear_create(params, name_of("%s.skip", name.text), count * width, count,
                            REGION_TABLES, REGION_SHARDS);
    s->gate = gate_create(params, name, width, count, REGION_TABLES, REGION_SHARDS);
    s->hidden_table = params_reserve(params, REGION_DERIVED, basis, width);
    s->skip_table = params_reserve(params, REGION_DERIVED, basis, count);
    s->folded = s->gate;
    s->folded.linear.weight = params_reserve(params, REGION_DERIVED, 2 * count, width);
    s->folded.linear.bias = params_reserve(params, REGION_DERIVED, 0, 2 * count);
}

void selection_create(Selection *selection, Params *params, Name name, const Variables *variables,
                      int64_t width, bool has_context) {
    int count = variables->count;
    selection->variables = *variables;
    selection->site = params->dropout_sites++;
    selection->mix_table =
        params_reserve(params, REGION_DERIVED, variables_table_rows(variables, count), width);
    if (count > 1) {
        create_weighing(selection, params, name_of("%s.weights", name.text), width, has_context);
    }
    for (int i = 0; i < count; i++) {
        selection->each[i] =
            grn_create(params, name_of("%s.%d", name.text, i), width, REGION_TABLES);
    }
}

static LookupArgs lookup_of(Pass *pass, const Selection *s, Param table, Param bias,
                            Tensor values) {
    return (LookupArgs){.out = pass_take(pass, values.shape[1], table.columns),
                        .table = pass_value(pass, table),
                        .bias = pass_value(pass, bias),
                        .values = values,
                        .variables = &s->variables};
}

static void look_up_backward(Pass *pass, Tensor d, const LookupArgs *args, Param table,
                             Param bias) {
    ops_lookup_backward(pass->ops, &(LookupBackwardArgs){*args, d, pass_gradient(pass, table),
                                                         pass_gradient(pass, bias)});
}

static Tensor weigh(Pass *pass, SelectionState *state, const Selection *s, Tensor values) {
    state->hidden = lookup_of(pass, s, s->hidden_table, s->fc1.bias, values);
    state->skip = lookup_of(pass, s, s->skip_table, s->skip.bias, values);
    state->hidden.elu = true;
    if (!tensor_is_none(state->context)) {
        state->hidden.context = linear_forward(pass, &s->context, state->context, NULL);
    }
    ops_fork(pass->ops);
    ops_lookup(pass->ops, &state->hidden);
    ops_branch(pass->ops);
    ops_lookup(pass->ops, &state->skip);
    ops_join(pass->ops);
    Tensor weights = pass_take_like(pass, state->skip.out);
    gate_forward(pass, weights, &state->gate, &s->folded, state->hidden.out, state->skip.out);
    Shape one_query_each = SHAPE(weights.shape[0], 1, 1, weights.shape[1]);
    state->softmax = (SoftmaxArgs){.x = tensor_reshape(weights, one_query_each), .scale = 1};
    ops_softmax(pass->ops, &state->softmax);
    return weights;
}

static void weigh_backward(Pass *pass, Tensor d_weights, Tensor d_context,
                           const SelectionState *state, const Selection *s) {
    Tensor d_mean = tensor_reshape(d_weights, SHAPE(d_weights.shape[0], 1, d_weights.shape[1]));
    ops_softmax_backward(pass->ops, &(SoftmaxBackwardArgs){state->softmax, d_mean});
    Tensor d = state->mix.weights;
    Tensor d_hidden = pass_take_like(pass, state->hidden.out);
    gate_backward(pass, d, d_hidden, &state->gate, &s->folded,
                  &(Epilogue){.elu_output = state->hidden.out});
    ops_fork(pass->ops);
    look_up_backward(pass, d, &state->skip, s->skip_table, s->skip.bias);
    ops_branch(pass->ops);
    look_up_backward(pass, d_hidden, &state->hidden, s->hidden_table, s->fc1.bias);
    ops_join(pass->ops);
    if (!tensor_is_none(state->context)) {
        Tensor d_mapped = pass_take_zeros(pass, d_context);
        context_backward(pass, d_mapped, d_hidden);
        linear_backward_into(pass, d_context, &s->context, state->context, d_mapped);
    }
}

void selection_forward(Pass *pass, Tensor out, SelectionState *state, const Selection *selection,
                       Tensor values, Tensor context) {
    state->context = context;
    state->mix = (MixArgs){.out = out,
                           .table = pass_value(pass, selection->mix_table),
                           .values = values,
                           .variables = &selection->variables,
                           .dropout = pass_dropout(pass, selection->site)};
    if (selection->variables.count > 1) {
        state->mix.weights = weigh(pass, state, selection, values);
    }
    ops_mix(pass->ops, &state->mix);
}

void selection_backward(Pass *pass, Tensor d, Tensor d_context, const SelectionState *state,
                        const Selection *selection) {
    int64_t used = pass->arena->used;
    bool weighed = selection->variables.count > 1;
    Tensor d_weights = weighed ? pass_take_like(pass, state->mix.weights) : TENSOR_NONE;
    ops_mix_backward(
        pass->ops,
        &(MixBackwardArgs){state->mix, d, pass_gradient(pass, selection->mix_table), d_weights});
    if (weighed) {
        weigh_backward(pass, d_weights, d_context, state, selection);
    }
    pass_give_back(pass, used);
}
