#include "ops/cuda/gpu.h"

bool check_cuda(Stream *stream, const char *call, cudaError_t status) {
    return status == cudaSuccess || error_set(&stream->error, "%s failed: %s (%d)", call,
                                              cudaGetErrorString(status), (int)status);
}

bool check_kernel(Stream *stream, const char *kernel, cudaError_t status) {
    return check_cuda(stream, "its launch", status) ||
           error_prefix(&stream->error, "the kernel %s", kernel);
}

bool check_blas(Stream *stream, const char *call, cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ||
           error_set(&stream->error, "%s failed: %s", call, cublasGetStatusString(status));
}

bool check_dnn(Stream *stream, const char *call, cudnnStatus_t status) {
    char detail[400] = "";
    if (status != CUDNN_STATUS_SUCCESS) {
        cudnnGetLastErrorString(detail, sizeof detail);
    }
    return status == CUDNN_STATUS_SUCCESS ||
           error_set(&stream->error, "%s failed: %s %s", call, cudnnGetErrorString(status), detail);
}
