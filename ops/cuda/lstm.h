/* The LSTM by cuDNN: what the module's table needs beside the ops. */
#pragma once

#include "ops/cuda/lstm_plan.h"

int64_t cuda_lstm_reserve_size(Stream *stream, int64_t steps, int64_t windows, int64_t width,
                               bool training);
void cuda_free_plans(Gpu *gpu);
