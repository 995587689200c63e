/* y = x W^T + b */
#pragma once

#include "model/pass.h"

typedef struct Linear {
    Param weight; /* [outputs, inputs] */
    Param bias;
} Linear;

/* A region for the bias of REGION_COUNT leaves it out. */
#define NO_BIAS REGION_COUNT

Linear linear_create(Params *params, Name name, int64_t inputs, int64_t outputs, Region weight,
                     Region bias);

/* `then` may be NULL. */
Tensor linear_forward(Pass *pass, const Linear *linear, Tensor x, const Epilogue *then);

/* The backward passes leave out the bias, whose gradient is summed by the op that makes d_y. */

/* Writes the gradient of x to d_x, and returns that. */
Tensor linear_backward(Pass *pass, Tensor d_x, const Linear *linear, Tensor x, Tensor d_y,
                       const Epilogue *then);

/* Adds the gradient of x to d_x. */
void linear_backward_into(Pass *pass, Tensor d_x, const Linear *linear, Tensor x, Tensor d_y);

/* For a d_y whose maker cannot do it. */
void linear_bias_backward(Pass *pass, const Linear *linear, Tensor d_y);
