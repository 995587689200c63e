/* The matrix product, for the GEMM op and the LSTM. */
#pragma once

#include "ops/cpu/kernels/kernels.h"

#define gemm_run VARIANT_OF(gemm_run)
#define gemm_pack VARIANT_OF(gemm_pack)

void gemm_run(Stream *stream, const Product *product);

/* Lays b out as the panels that the inner loop reads, for a b that is used many times. */
void gemm_pack(Stream *stream, float *packed, Matrix b, int64_t depth, int64_t columns);

INLINE int64_t gemm_packed_size(int64_t depth, int64_t columns) {
    return depth * ROUND_UP(columns, LANES);
}
