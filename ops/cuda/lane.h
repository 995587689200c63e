/* The CUDA back end's state, and how its calls are checked. It is both C and C++. */
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "base/macros.h"
#include "ops/backend.h"

typedef struct LstmPlan LstmPlan;
typedef struct Collective Collective;
typedef struct Recording Recording;
typedef struct Queue Queue;

/* All work goes on one stream, in order. */
typedef struct Gpu {
    cudaStream_t stream;
    cublasHandle_t blas;
    cudnnHandle_t dnn;
    Precision precision;
    bool profiling;
    cudaEvent_t started, ended;
    Queue *queue;
    float *scratch;
    void *blas_workspace;
    LstmPlan *plans;
    Collective *collective;
    Recording *recordings;
} Gpu;

/* Each is true if the call succeeded, and otherwise fails the lane with the call's name. Once the
 * lane has failed, no further call is made. */
#define LIVE(lane) ((lane)->error.kind == ERROR_NONE)
#define CUDA(lane, call, ...) (LIVE(lane) && check_cuda(lane, #call, call(__VA_ARGS__)))
#define BLAS(lane, call, ...) (LIVE(lane) && check_blas(lane, #call, call(__VA_ARGS__)))
#define DNN(lane, call, ...) (LIVE(lane) && check_dnn(lane, #call, call(__VA_ARGS__)))

bool check_cuda(Lane *lane, const char *call, cudaError_t status);
bool check_kernel(Lane *lane, const char *kernel, cudaError_t status);
bool check_blas(Lane *lane, const char *call, cublasStatus_t status);
bool check_dnn(Lane *lane, const char *call, cudnnStatus_t status);

static inline Gpu *gpu_of(const Lane *lane) {
    return (Gpu *)lane->state;
}

/* The head of an op's function; its arguments are `a`. */
#define OP(name, Args) void cuda_##name(Lane *lane, const Args *a)
#define DECLARE_CUDA_OP(name, Args) OP(name, Args);
OPS_LIST(DECLARE_CUDA_OP)

#define DATA(member) tensor_floats(&a->member)

/* tally.c. Every kernel, copy, fill and library call of a step is made through this. */
#define LAUNCH(lane, kernel, bytes, call)                                                          \
    ((void)(tally_begin(lane) && (call)), tally_end(lane, kernel, bytes))
bool tally_begin(Lane *lane);
void tally_end(Lane *lane, const char *kernel, int64_t bytes);
double cuda_time(Lane *lane, void (*work)(void *context), void *context);

static inline int64_t bytes_of(Tensor tensor) {
    return tensor_count(tensor) * (int64_t)dtype_size(tensor.type);
}

/* elementwise.cu. out = x, or out += x; a NULL x is zeros. */
void cuda_set_floats(Lane *lane, float *out, const float *x, int64_t count);
void cuda_add_floats(Lane *lane, float *out, const float *x, int64_t count);

/* blas.c. Launches the product, without its bias or epilogue. */
void cuda_blas_multiply(Lane *lane, const GemmArgs *a);

/* graph.c */
void cuda_replay(Lane *lane, void **recording, void (*work)(void *context), void *context);
void cuda_forget(Lane *lane, void *recording);
void cuda_drop_graphs(Gpu *gpu);

/* collective.c. Waiting is here since among ranks it must not be for ever. */
void cuda_connect(Lane *lane, Team *team);
void cuda_combine(Lane *lane, float *x, int64_t count);
void cuda_wait(Lane *lane);
void cuda_leave(Gpu *gpu);

/* Brackets calls that may block on another rank, and so can only be ended with the process. */
void cuda_watch(const Gpu *gpu, bool on);

#ifdef __cplusplus
}
#endif
