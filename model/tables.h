/* The once-a-step work of variable selection: see model/selection.h. */
#pragma once

#include "model/selection.h"

/* An embedding is a row for each category, or for a real the two rows of x * weight + bias. */
Param embedding_create(Params *params, Name name, int32_t categories, int64_t width);

/* [count, 2] rows of (x, 1), evenly spaced in asinh(x) from knot `first`, which may be a half. */
void knots_fill(float *knots, int count, double first);

/* One variable's rows of a selection's tables. */
typedef struct VariableTable {
    const Selection *selection;
    int variable;
    Param embedding;
    GrnState state;
} VariableTable;

void table_forward(Pass *pass, VariableTable *table, Tensor knots);
void table_backward(Pass *pass, const VariableTable *table, Tensor knots);

/* Only the variable's GRN, at any `knots`, into out. */
void table_evaluate(Pass *pass, Tensor out, VariableTable *table, Tensor knots);

/* Folds the weighing GRN's fc2 into its gate, which is far narrower. */
void fold_forward(Pass *pass, const Selection *selection);
void fold_backward(Pass *pass, const Selection *selection);
