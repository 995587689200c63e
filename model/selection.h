/* Variable selection (section 4.2), by table.
 *
 * A variable's embedding and its own GRN are a function of one number, so model/tables.c runs them
 * once a step on a row for each category or knot, and a time step only mixes rows. The GRN that
 * weighs the variables reads the embeddings through two linear maps, which become tables too. */
#pragma once

#include "model/grn.h"

typedef struct Selection {
    Variables variables;
    Grn each[MAX_VARIABLES];
    /* The weighing GRN, which a single variable does without. */
    Linear fc1, context, fc2, skip;
    Gate gate;
    /* Derived: each variable's GRN; fc1 and skip of the embeddings; the gate with fc2 folded in. */
    Param mix_table, hidden_table, skip_table;
    Gate folded;
    uint32_t site;
} Selection;

typedef struct SelectionState {
    Tensor context;
    LookupArgs hidden, skip;
    GateArgs gate;
    SoftmaxArgs softmax;
    MixArgs mix;
} SelectionState;

void selection_create(Selection *selection, Params *params, Name name, const Variables *variables,
                      int64_t width, bool has_context);

/* values is [variables, rows]; context is [windows, width] or none. The weights given to the
 * variables are left in state->mix.weights. */
void selection_forward(Pass *pass, Tensor out, SelectionState *state, const Selection *selection,
                       Tensor values, Tensor context);

/* d is used up. The context's gradient is added to d_context. */
void selection_backward(Pass *pass, Tensor d, Tensor d_context, const SelectionState *state,
                        const Selection *selection);
