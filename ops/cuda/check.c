#include "ops/cuda/lane.h"

bool check_cuda(Lane *lane, const char *call, cudaError_t status) {
    return status == cudaSuccess || error_set(&lane->error, "%s failed: %s (%d)", call,
                                              cudaGetErrorString(status), (int)status);
}

bool check_kernel(Lane *lane, const char *kernel, cudaError_t status) {
    return check_cuda(lane, "its launch", status) ||
           error_prefix(&lane->error, "the kernel %s", kernel);
}

bool check_blas(Lane *lane, const char *call, cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ||
           error_set(&lane->error, "%s failed: %s", call, cublasGetStatusString(status));
}

bool check_dnn(Lane *lane, const char *call, cudnnStatus_t status) {
    char detail[400] = "";
    if (status != CUDNN_STATUS_SUCCESS) {
        cudnnGetLastErrorString(detail, sizeof detail);
    }
    return status == CUDNN_STATUS_SUCCESS ||
           error_set(&lane->error, "%s failed: %s %s", call, cudnnGetErrorString(status), detail);
}
