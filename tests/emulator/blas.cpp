// cuBLAS's products, column-major, by their documented meaning.
#include <cublas_v2.h>

#include <algorithm>
#include <vector>

#include "tests/emulator/emulator.h"

#define FAILURE CUBLAS_STATUS_EXECUTION_FAILED
#define INVALID CUBLAS_STATUS_INVALID_VALUE

using namespace emulator;

struct cublasContext {
    cudaStream_t stream;
    bool has_workspace;
};

namespace {

struct Matrix {
    const float *data;
    bool transposed;
    int64_t rows, columns; // as the product sees it
    int64_t leading, stride;

    int64_t stored_rows() const {
        return transposed ? columns : rows;
    }
    int64_t extent() const {
        return ((transposed ? rows : columns) - 1) * leading + stored_rows();
    }
    bool is_sound(int64_t batch) const {
        return leading >= std::max<int64_t>(1, stored_rows()) &&
               is_device(data, 4 * ((batch - 1) * stride + extent()));
    }

    std::vector<float> rounded(int64_t member, int bits) const {
        std::vector<float> out(rows * columns);
        for (int64_t c = 0; c < columns; c++) {
            for (int64_t r = 0; r < rows; r++) {
                out[c * rows + r] = round_to(
                    data[member * stride + (transposed ? r * leading + c : c * leading + r)], bits);
            }
        }
        return out;
    }
};

void multiply(const Matrix &a, const Matrix &b, const Matrix &c, float alpha, float beta,
              int64_t member, int bits) {
    const std::vector<float> left = a.rounded(member, bits);
    const std::vector<float> right = b.rounded(member, bits);
    std::vector<double> sums(c.rows);
    for (int64_t j = 0; j < c.columns; j++) {
        std::fill(sums.begin(), sums.end(), 0);
        for (int64_t k = 0; k < a.columns; k++) {
            for (int64_t i = 0; i < c.rows; i++) {
                sums[i] += double{left[k * a.rows + i]} * right[j * b.rows + k];
            }
        }
        float *out = const_cast<float *>(c.data) + member * c.stride + j * c.leading;
        for (int64_t i = 0; i < c.rows; i++) {
            out[i] = static_cast<float>(alpha * sums[i] + (beta == 0 ? 0 : beta * out[i]));
        }
    }
}

cublasStatus_t gemm(cublasHandle_t handle, Matrix a, Matrix b, Matrix c, const void *alpha,
                    const void *beta, int batch, cublasComputeType_t compute) {
    int bits = compute == CUBLAS_COMPUTE_32F             ? 23
               : compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? 10
                                                         : 0;
    bool one_after_another = c.stride >= c.extent();
    bool interleaved = c.stride >= c.rows && (batch - 1) * c.stride + c.rows <= c.leading;
    REQUIRE(bits > 0 && c.rows > 0 && c.columns > 0 && a.columns > 0 && batch > 0 &&
            batch <= 65535);
    REQUIRE(a.is_sound(batch) && b.is_sound(batch) && c.is_sound(batch));
    REQUIRE(batch == 1 || one_after_another || interleaved);
    REQUIRE(!is_device(alpha, 4) && !is_device(beta, 4));
    REQUIRE(handle->has_workspace || !is_capturing());
    float scale = *static_cast<const float *>(alpha) * (is_machine("miscalculating") ? 1.01f : 1);
    scale *= bits < 23 && is_machine("miscalculating-tf32") ? 1.3f : 1;
    float kept = *static_cast<const float *>(beta);
    REQUIRE(enqueue_for_library(handle->stream, [=] {
        for (int member = 0; member < batch; member++) {
            multiply(a, b, c, scale, kept, member, bits);
        }
    }));
    return CUBLAS_STATUS_SUCCESS;
}

Matrix matrix(const void *data, cublasOperation_t operation, int rows, int columns, int leading,
              int64_t stride = 0) {
    return {
        static_cast<const float *>(data), operation != CUBLAS_OP_N, rows, columns, leading, stride};
}

} // namespace

const char *cublasGetStatusString(cublasStatus_t) {
    return "an error of the emulated cuBLAS";
}

cublasStatus_t cublasGetProperty(libraryPropertyType, int *value) {
    ENTER();
    *value = 0;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    ENTER();
    *handle = new cublasContext{};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    ENTER();
    *handle = {stream, false};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes) {
    ENTER();
    REQUIRE(is_device(workspace, bytes) && reinterpret_cast<uintptr_t>(workspace) % 256 == 0);
    handle->has_workspace = true;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                            int m, int n, int k, const void *alpha, const void *a,
                            cudaDataType type_a, int lda, const void *b, cudaDataType type_b,
                            int ldb, const void *beta, void *c, cudaDataType type_c, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t) {
    ENTER();
    REQUIRE(type_a == CUDA_R_32F && type_b == CUDA_R_32F && type_c == CUDA_R_32F);
    return gemm(handle, matrix(a, op_a, m, k, lda), matrix(b, op_b, k, n, ldb),
                matrix(c, CUBLAS_OP_N, m, n, ldc), alpha, beta, 1, compute);
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a,
                                          cublasOperation_t op_b, int m, int n, int k,
                                          const void *alpha, const void *a, cudaDataType type_a,
                                          int lda, long long stride_a, const void *b,
                                          cudaDataType type_b, int ldb, long long stride_b,
                                          const void *beta, void *c, cudaDataType type_c, int ldc,
                                          long long stride_c, int batch,
                                          cublasComputeType_t compute, cublasGemmAlgo_t) {
    ENTER();
    REQUIRE(type_a == CUDA_R_32F && type_b == CUDA_R_32F && type_c == CUDA_R_32F);
    return gemm(handle, matrix(a, op_a, m, k, lda, stride_a), matrix(b, op_b, k, n, ldb, stride_b),
                matrix(c, CUBLAS_OP_N, m, n, ldc, stride_c), alpha, beta, batch, compute);
}
