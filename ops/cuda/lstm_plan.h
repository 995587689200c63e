/* cuDNN's description of an LSTM of one shape, and the calls that run it.
 *
 * Its weights are W[4H, H], R[4H, H] and two biases that add; ours is the first, and the second
 * stays zero. */
#pragma once

#include "ops/cuda/gpu.h"

/* The parts of our `reserve`. Prediction has only the first. */
enum { PART_WORK, PART_KEPT, PART_D_X, PART_D_H, PART_D_C, PART_D_WEIGHTS, PART_COUNT };

typedef struct LstmShape {
    int64_t steps, windows, width;
    bool training;
} LstmShape;

struct LstmPlan {
    LstmPlan *next;
    LstmShape shape;
    LstmAlgorithm limit, algorithm; /* what was allowed, and what was had */
    cudnnDropoutDescriptor_t dropout;
    cudnnRNNDescriptor_t rnn;
    cudnnRNNDataDescriptor_t data;
    cudnnTensorDescriptor_t state;
    size_t work_bytes, kept_bytes;
    int64_t offsets[PART_COUNT + 1];
};

/* One pass's memory. A backward pass leaves its results in the reserve's parts. */
typedef struct LstmCall {
    const LstmPlan *plan;
    float *y, *last_c, *reserve;
    const float *x, *h, *c, *packed, *d_y, *d_h, *d_c;
} LstmCall;

static inline float *lstm_part(const LstmCall *call, int part) {
    return call->reserve + call->plan->offsets[part];
}

int64_t cuda_lstm_packed_size(Stream *stream, int64_t width);

/* Fills in a plan that has its shape and algorithm. Clear it whether or not this succeeds. */
bool lstm_plan_describe(Stream *stream, LstmPlan *plan);
void lstm_plan_clear(LstmPlan *plan);

bool lstm_call_forward(Stream *stream, const LstmCall *call);
bool lstm_call_backward_data(Stream *stream, const LstmCall *call);
bool lstm_call_backward_weights(Stream *stream, const LstmCall *call); /* adds to its part */
