/* What each op takes and computes. This is the contract that every back end keeps.
 *
 * Activations are time-major matrices: row t * windows + w holds window w at time t. Operands are
 * contiguous F32 unless marked: "rows" allows any distance between rows, "any" any strides.
 * A backward op adds to the gradients of weights and tables, and overwrites the others.
 *
 * An operand marked "late" is only ever added to, and between ops_fork() and the outermost
 * ops_join() it may not be read: a GPU makes all such sums in one launch, at the join. */
#pragma once

#include "ops/formulas.h"
#include "ops/tensor.h"

/* Each element is zeroed with probability `rate`, and the rest are scaled to keep the mean. The
 * mask is a function of the clock's seed and step, the site, and the element's slot in the whole
 * batch, time and channel; so applying it to a gradient is its backward pass. Rate 0 is off. */
typedef struct Dropout {
    Tensor clock;
    float rate;
    uint32_t site;
    int64_t windows, first_slot, first_time;
} Dropout;

/* The inputs that a selection network chooses between: 0 for a real, else the number of categories.
 * Values of both kinds travel as floats. Their tables lie one after another, in this order. */
typedef struct Variables {
    int count;
    int32_t categories[MAX_VARIABLES];
} Variables;

/* out = x, of any strides and type, and one shape. Types differ only from F16 or BF16 to F32. */
typedef struct CopyArgs {
    Tensor out, x;
} CopyArgs;

typedef struct ZeroArgs {
    Tensor out; /* any type */
} ZeroArgs;

/* out += x. */
typedef struct AddArgs {
    Tensor out, x;
} AddArgs;

/* out[c] += the sum over r of x[r, c]. */
typedef struct SumRowsArgs {
    Tensor out, x;
} SumRowsArgs;

/* What is done to a product while it is at hand, in this order. All zeros does nothing. */
typedef struct Epilogue {
    bool elu;          /* out = ELU(out + context) */
    Tensor context;    /* [windows, columns], which repeats over time; or none */
    Tensor elu_output; /* out *= the slope of the ELU that gave this; or none */
    Dropout dropout;
    Tensor d_bias; /* [columns] += the sums of the columns; late; or none */
} Epilogue;

/* out = a b + bias, or with `accumulate` out += a b. With three dimensions the first is a batch.
 * `a` and `b` are any views that tensor_matrix_layout() can express; `out` is rows. */
typedef struct GemmArgs {
    Tensor out, a, b;
    Tensor bias; /* [columns], or none */
    bool accumulate;
    const Epilogue *then; /* or NULL; with one, `out` is a contiguous matrix */
} GemmArgs;

/* out = dropout(x). They may be the same tensor. */
typedef struct DropoutArgs {
    Tensor out, x;
    Dropout dropout;
} DropoutArgs;

/* out = LayerNorm(skip + value * sigmoid(gate)) * scale + shift, where [value, gate] = x W^T + b.
 */
typedef struct GateArgs {
    Tensor out, skip;    /* [rows, width] */
    Tensor x;            /* [rows, inputs] */
    Tensor weight, bias; /* [2 * width, inputs] and [2 * width] */
    Tensor gates;        /* [rows, 2 * width] out: the value, and the gate's sigmoid */
    Tensor moments;      /* [rows, 2] out: the mean, and one over the deviation */
    Tensor scale, shift; /* [width] */
} GateArgs;

/* d, the gradient of out, becomes that of skip. forward.gates is replaced by the gradient of
 * x W^T + b, which the caller takes on to x and W. */
typedef struct GateBackwardArgs {
    GateArgs forward;
    Tensor d;
    Tensor d_scale, d_shift, d_bias; /* late */
} GateBackwardArgs;

/* x = softmax(scale * x) along the keys, in place. The queries are the last of the keys, and each
 * sees no key after itself; so one query sees all. */
typedef struct SoftmaxArgs {
    Tensor x;    /* [groups, heads, queries, keys] */
    Tensor mean; /* [groups, queries, keys] out: the mean over heads; or none, for one head */
    float scale;
} SoftmaxArgs;

/* forward.x is replaced by the gradient of the scores. */
typedef struct SoftmaxBackwardArgs {
    SoftmaxArgs forward;
    Tensor d_mean; /* [groups, queries, keys] */
} SoftmaxBackwardArgs;

/* A linear map of the variables' embeddings: out[r] = bias + the sum over variables of a category's
 * row, or of a real's value * first row + second row. */
typedef struct LookupArgs {
    Tensor out;    /* [rows, width] */
    Tensor table;  /* [variables_basis_rows(), width] */
    Tensor bias;   /* [width] */
    Tensor values; /* [variables, rows], rows */
    const Variables *variables;
    bool elu; /* these two are as in an Epilogue */
    Tensor context;
} LookupArgs;

typedef struct LookupBackwardArgs {
    LookupArgs forward;
    Tensor d;               /* of the sum, before any ELU */
    Tensor d_table, d_bias; /* late */
} LookupBackwardArgs;

/* out[r] = dropout of the sum over variables of weight * a category's row, or a real's cubic
 * interpolation between the four knots around its value. */
typedef struct MixArgs {
    Tensor out;     /* [rows, width] */
    Tensor table;   /* [variables_table_rows(), width] */
    Tensor weights; /* [rows, variables], or none for ones */
    Tensor values;  /* [variables, rows], rows */
    const Variables *variables;
    Dropout dropout;
} MixArgs;

typedef struct MixBackwardArgs {
    MixArgs forward;
    Tensor d;         /* its dropout is applied in place */
    Tensor d_table;   /* late */
    Tensor d_weights; /* none if there are no weights */
} MixBackwardArgs;

/* Gates are in the order input, forget, candidate, output. */
typedef struct LstmWeights {
    Tensor input, state; /* [4 * width, width] */
    Tensor bias;         /* [4 * width] */
} LstmWeights;

/* Rearranges the weights as the back end wants them, into ops_lstm_packed_size() floats. */
typedef struct LstmPackArgs {
    Tensor packed;
    LstmWeights weights;
} LstmPackArgs;

typedef struct LstmArgs {
    Tensor y, x;   /* [steps * windows, width] */
    Tensor h, c;   /* [windows, width]: the state before the first step */
    Tensor last_c; /* [windows, width] out; the last h is the end of y */
    LstmWeights weights;
    Tensor packed;
    Tensor reserve; /* ops_lstm_reserve_size() floats, kept for the backward pass */
    bool training;  /* false promises that there will be no backward pass */
} LstmArgs;

/* d_h and d_c come in as the gradients of the last state and leave as those of the first.
 * The gradient of x is added to d_x. */
typedef struct LstmBackwardArgs {
    LstmArgs forward;
    Tensor d_y, d_x, d_h, d_c;
    LstmWeights d_weights;
} LstmBackwardArgs;

/* places[slot] = sample_index(...), and out[slot] = origins[places[slot]]: this step's batch of an
 * endless run of shuffled epochs. */
typedef struct SampleArgs {
    Tensor out, places, origins; /* I32 */
    Tensor clock;
} SampleArgs;

/* out[v, t * windows + w] = source[origins[w] + shift + t, v].
 * Dropout, where `variables` is given, turns categories into 0, the unknown one. */
typedef struct GatherArgs {
    Tensor out;     /* [variables, steps * windows], rows */
    Tensor source;  /* [panel rows, variables], rows */
    Tensor origins; /* I32 [windows] */
    int64_t shift;
    const Variables *variables;
    Dropout dropout;
} GatherArgs;

/* count[0] = how many labels are not NaN. */
typedef struct CountLabelsArgs {
    Tensor count, labels;
} CountLabelsArgs;

/* prediction += anchor. With labels, also loss[0] += the pinball losses' sum over
 * (count[0] * quantiles), and d = its gradient. A NaN label adds nothing. */
typedef struct PinballArgs {
    Tensor prediction; /* [horizon * windows, quantiles] */
    Tensor anchor;     /* [horizon, quantiles] */
    Tensor labels;     /* [horizon, windows], rows; or none, and then so are the rest */
    Tensor quantiles, count, d;
    Tensor loss; /* late */
} PinballArgs;

/* out[0] = the sum of x squared. */
typedef struct SquareSumArgs {
    Tensor out, x;
} SquareSumArgs;

/* Runs clock_advance() with the sum of `squares` as the squared norm of the gradient. */
typedef struct AdvanceArgs {
    Tensor clock, squares, loss;
    AdamSettings settings;
} AdvanceArgs;

/* One AdamW update and one of the average, at the rates in the clock; none if it says to skip. */
typedef struct AdamArgs {
    Tensor weights, average, moment, variance, gradient;
    Tensor clock;
} AdamArgs;

/* X(name, Args): the back-end table, the public functions and the profile all come from this. */
#define OPS_LIST(X)                                                                                \
    X(copy, CopyArgs)                                                                              \
    X(zero, ZeroArgs)                                                                              \
    X(add, AddArgs)                                                                                \
    X(sum_rows, SumRowsArgs)                                                                       \
    X(gemm, GemmArgs)                                                                              \
    X(dropout, DropoutArgs)                                                                        \
    X(gate, GateArgs)                                                                              \
    X(gate_backward, GateBackwardArgs)                                                             \
    X(softmax, SoftmaxArgs)                                                                        \
    X(softmax_backward, SoftmaxBackwardArgs)                                                       \
    X(lookup, LookupArgs)                                                                          \
    X(lookup_backward, LookupBackwardArgs)                                                         \
    X(mix, MixArgs)                                                                                \
    X(mix_backward, MixBackwardArgs)                                                               \
    X(lstm_pack, LstmPackArgs)                                                                     \
    X(lstm, LstmArgs)                                                                              \
    X(lstm_backward, LstmBackwardArgs)                                                             \
    X(sample, SampleArgs)                                                                          \
    X(gather, GatherArgs)                                                                          \
    X(count_labels, CountLabelsArgs)                                                               \
    X(pinball, PinballArgs)                                                                        \
    X(square_sum, SquareSumArgs)                                                                   \
    X(advance, AdvanceArgs)                                                                        \
    X(adam, AdamArgs)

/* The rows that a variable has in a lookup's table, and in a mix's. */
FORMULA int64_t basis_rows(int32_t categories) {
    return categories ? categories : 2;
}

FORMULA int64_t table_rows(int32_t categories) {
    return categories ? categories : KNOT_COUNT;
}

/* The rows of the first `count` variables: where the next one's begin. */
int64_t variables_basis_rows(const Variables *variables, int count);
int64_t variables_table_rows(const Variables *variables, int count);
