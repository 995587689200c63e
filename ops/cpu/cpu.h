#pragma once

#include "ops/backend.h"
#include "ops/cpu/product.h"

/* Fills the table with the widest kernels that this processor runs, or those that TFT_CPU names. */
bool cpu_backend(Backend *backend, const OpsOptions *options, Error *error);

typedef struct CpuStream {
    float scratch[PRODUCT_SCRATCH_FLOATS];
    const Multiplier *bfloat16; /* or NULL */
} CpuStream;
