#include "model/tables.h"

/* Biases start like weights: a curve that passes through zero makes its LayerNorm a near step,
 * which a table cannot follow. */
Param embedding_create(Params *params, Name name, int32_t categories, int64_t width) {
    const Start start = {START_NORMAL, 0.3f};
    if (categories) {
        return params_add(params, name_of("%s.table", name.text), REGION_TABLES, categories, width,
                          start);
    }
    Param both = params_reserve(params, REGION_TABLES, 2, width);
    Param weight = {REGION_TABLES, both.offset, 0, width};
    Param bias = {REGION_TABLES, both.offset + width, 0, width};
    params_name(params, name_of("%s.weight", name.text), weight, start);
    params_name(params, name_of("%s.bias", name.text), bias, start);
    return both;
}

void knots_fill(float *knots, int count, double first) {
    for (int i = 0; i < count; i++) {
        *knots++ = (float)sinh((first + i) * KNOT_SPACING - KNOT_ASINH_LIMIT);
        *knots++ = 1;
    }
}

static bool is_real(const VariableTable *t) {
    return t->selection->variables.categories[t->variable] == 0;
}

static Tensor mix_rows(const VariableTable *t, Tensor whole) {
    const Variables *variables = &t->selection->variables;
    return tensor_narrow(whole, 0, variables_table_rows(variables, t->variable),
                         table_rows(variables->categories[t->variable]));
}

static Tensor lookup_rows(const VariableTable *t, Tensor whole) {
    return tensor_narrow(whole, 0, variables_basis_rows(&t->selection->variables, t->variable),
                         t->embedding.rows);
}

/* The columns that read this variable, of a weight that reads all of them side by side. */
static Tensor own_columns(const VariableTable *t, Tensor weight) {
    return tensor_narrow(weight, 1, t->variable * t->embedding.columns, t->embedding.columns);
}

static void lookup_forward(Pass *pass, const VariableTable *t, Param table, Param weight) {
    pass_multiply(pass, lookup_rows(t, pass_value(pass, table)), pass_value(pass, t->embedding),
                  tensor_transpose(own_columns(t, pass_value(pass, weight))));
}

static void lookup_backward(Pass *pass, const VariableTable *t, Param table, Param weight) {
    Tensor d = lookup_rows(t, pass_gradient(pass, table));
    ops_fork(pass->ops);
    pass_multiply_add(pass, pass_gradient(pass, t->embedding), d,
                      own_columns(t, pass_value(pass, weight)));
    ops_branch(pass->ops);
    pass_multiply_add(pass, own_columns(t, pass_gradient(pass, weight)), tensor_transpose(d),
                      pass_value(pass, t->embedding));
    ops_join(pass->ops);
}

/* For a real, fc1 maps the embedding's two rows, and the knots then combine those. */
void table_evaluate(Pass *pass, Tensor out, VariableTable *table, Tensor knots) {
    const Grn *grn = &table->selection->each[table->variable];
    Tensor embedding = pass_value(pass, table->embedding);
    if (!is_real(table)) {
        grn_forward(pass, out, &table->state, grn, embedding, TENSOR_NONE);
        return;
    }
    Tensor mapped = linear_forward(pass, &(Linear){.weight = grn->fc1.weight}, embedding, NULL);
    Tensor x = pass_take_like(pass, out);
    Tensor hidden = pass_take_like(pass, out);
    pass_multiply(pass, x, knots, embedding);
    ops_gemm(pass->ops, &(GemmArgs){.out = hidden,
                                    .a = knots,
                                    .b = mapped,
                                    .bias = pass_value(pass, grn->fc1.bias),
                                    .then = &(Epilogue){.elu = true}});
    grn_rest_forward(pass, out, &table->state, grn, x, hidden);
}

static void evaluate_backward(Pass *pass, Tensor d, const VariableTable *table, Tensor knots) {
    const Grn *grn = &table->selection->each[table->variable];
    Tensor d_embedding = pass_gradient(pass, table->embedding);
    if (!is_real(table)) {
        grn_backward(pass, d, TENSOR_NONE, &table->state, grn);
        ops_add(pass->ops, &(AddArgs){d_embedding, d});
        return;
    }
    Tensor d_hidden = grn_rest_backward(pass, d, &table->state, grn);
    Tensor d_mapped = pass_take_like(pass, d_embedding);
    pass_multiply(pass, d_mapped, tensor_transpose(knots), d_hidden);
    pass_multiply_add(pass, d_embedding, tensor_transpose(knots), d);
    linear_backward_into(pass, d_embedding, &grn->fc1, pass_value(pass, table->embedding),
                         d_mapped);
}

void table_forward(Pass *pass, VariableTable *table, Tensor knots) {
    const Selection *s = table->selection;
    table_evaluate(pass, mix_rows(table, pass_value(pass, s->mix_table)), table, knots);
    if (s->variables.count > 1) {
        lookup_forward(pass, table, s->hidden_table, s->fc1.weight);
        lookup_forward(pass, table, s->skip_table, s->skip.weight);
    }
}

void table_backward(Pass *pass, const VariableTable *table, Tensor knots) {
    const Selection *s = table->selection;
    int64_t used = pass->arena->used;
    evaluate_backward(pass, mix_rows(table, pass_gradient(pass, s->mix_table)), table, knots);
    if (s->variables.count > 1) {
        lookup_backward(pass, table, s->hidden_table, s->fc1.weight);
        lookup_backward(pass, table, s->skip_table, s->skip.weight);
    }
    pass_give_back(pass, used);
}

static Tensor as_row(Tensor vector) {
    return tensor_reshape(vector, SHAPE(1, vector.shape[0]));
}

void fold_forward(Pass *pass, const Selection *s) {
    if (s->variables.count == 1) {
        return;
    }
    Tensor gate = pass_value(pass, s->gate.linear.weight);
    pass_multiply(pass, pass_value(pass, s->folded.linear.weight), gate,
                  pass_value(pass, s->fc2.weight));
    ops_gemm(pass->ops, &(GemmArgs){.out = as_row(pass_value(pass, s->folded.linear.bias)),
                                    .a = as_row(pass_value(pass, s->fc2.bias)),
                                    .b = tensor_transpose(gate),
                                    .bias = pass_value(pass, s->gate.linear.bias)});
}

void fold_backward(Pass *pass, const Selection *s) {
    if (s->variables.count == 1) {
        return;
    }
    Tensor d_weight = pass_gradient(pass, s->folded.linear.weight);
    pass_multiply_add(pass, pass_gradient(pass, s->gate.linear.weight), d_weight,
                      tensor_transpose(pass_value(pass, s->fc2.weight)));
    pass_multiply_add(pass, pass_gradient(pass, s->fc2.weight),
                      tensor_transpose(pass_value(pass, s->gate.linear.weight)), d_weight);
    Tensor d_bias = as_row(pass_gradient(pass, s->folded.linear.bias));
    linear_bias_backward(pass, &s->gate.linear, d_bias);
    linear_backward_into(pass, as_row(pass_gradient(pass, s->fc2.bias)), &s->gate.linear,
                         as_row(pass_value(pass, s->fc2.bias)), d_bias);
}
