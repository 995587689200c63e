#pragma once

#include "ops/backend.h"

/* Fills the table with the widest kernels that this processor runs, or those that TFT_CPU names. */
bool cpu_backend(Backend *backend, const OpsOptions *options, Error *error);

/* A stream's state is this many floats of scratch memory, which the GEMM packs into. */
enum { CPU_SCRATCH_FLOATS = 192 * 1024 };
