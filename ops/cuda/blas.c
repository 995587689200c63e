/* cuBLAS is column-major, so the row-major out = a b is asked for as out^T = b^T a^T. */
#include "ops/cuda/gpu.h"

enum { LARGEST_BATCH = 65535 };

typedef struct Operand {
    const float *data;
    cublasOperation_t operation;
    int leading;
    long long stride; /* between members of a batch */
} Operand;

static Operand operand_of(const Tensor *tensor) {
    MatrixLayout layout;
    tensor_matrix_layout(&layout, *tensor);
    return (Operand){.data = tensor_floats(tensor),
                     .operation = layout.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                     .leading = (int)layout.leading,
                     .stride = tensor->strides[0]};
}

void cuda_blas_multiply(Stream *stream, const GemmArgs *a) {
    const Gpu *gpu = gpu_of(stream);
    cublasComputeType_t compute =
        gpu->precision == PRECISION_FP32 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_32F_FAST_TF32;
    int first = a->out.rank - 2;
    int rows = (int)a->out.shape[first];
    int columns = (int)a->out.shape[first + 1];
    int depth = (int)a->a.shape[first + 1];
    Operand left = operand_of(&a->a);
    Operand right = operand_of(&a->b);
    Operand out = operand_of(&a->out);
    const float one = 1;
    const float kept = a->accumulate ? 1 : 0;
    int64_t bytes = bytes_of(a->out) * (1 + a->accumulate) + bytes_of(a->a) + bytes_of(a->b);
    if (!first) {
        LAUNCH(stream, "cublasGemmEx", bytes,
               BLAS(stream, cublasGemmEx, gpu->blas, right.operation, left.operation, columns, rows,
                    depth, &one, right.data, CUDA_R_32F, right.leading, left.data, CUDA_R_32F,
                    left.leading, &kept, DATA(out), CUDA_R_32F, out.leading, compute,
                    CUBLAS_GEMM_DEFAULT));
        return;
    }
    for (int64_t done = 0; done < a->out.shape[0]; done += LARGEST_BATCH) {
        int members = (int)MIN(LARGEST_BATCH, a->out.shape[0] - done);
        LAUNCH(stream, "cublasGemmStridedBatchedEx", bytes / a->out.shape[0] * members,
               BLAS(stream, cublasGemmStridedBatchedEx, gpu->blas, right.operation, left.operation,
                    columns, rows, depth, &one, right.data + done * right.stride, CUDA_R_32F,
                    right.leading, right.stride, left.data + done * left.stride, CUDA_R_32F,
                    left.leading, left.stride, &kept, DATA(out) + done * out.stride, CUDA_R_32F,
                    out.leading, out.stride, members, compute, CUBLAS_GEMM_DEFAULT));
    }
}
