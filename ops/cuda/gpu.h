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
typedef struct Watchdog Watchdog;

/* All work goes on one stream, in order. */
typedef struct Gpu {
    cudaStream_t native;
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
    Watchdog *watchdog;
    Pulse *pulse;
    Recording *recordings;
} Gpu;

/* Each is true if the call succeeded, and otherwise fails the stream with the call's name. Once the
 * stream has failed, no further call is made. */
#define LIVE(stream) ((stream)->error.kind == ERROR_NONE)
#define CHECKED(check, stream, name, call)                                                         \
    (LIVE(stream) && check(stream, name, PULSED(stream, call)))
#define CUDA(stream, call, ...) CHECKED(check_cuda, stream, #call, call(__VA_ARGS__))
#define BLAS(stream, call, ...) CHECKED(check_blas, stream, #call, call(__VA_ARGS__))
#define DNN(stream, call, ...) CHECKED(check_dnn, stream, #call, call(__VA_ARGS__))

/* The result of a call into NVIDIA's code, any of which may never return. */
#define PULSED(stream, call)                                                                       \
    ({                                                                                             \
        pulse_enter(gpu_of(stream)->pulse);                                                        \
        __typeof__(call) pulsed_result = (call);                                                   \
        pulse_leave(gpu_of(stream)->pulse);                                                        \
        pulsed_result;                                                                             \
    })

bool check_cuda(Stream *stream, const char *call, cudaError_t status);
bool check_kernel(Stream *stream, const char *kernel, cudaError_t status);
bool check_blas(Stream *stream, const char *call, cublasStatus_t status);
bool check_dnn(Stream *stream, const char *call, cudnnStatus_t status);

static inline Gpu *gpu_of(const Stream *stream) {
    return (Gpu *)stream->state;
}

/* The head of an op's function; its arguments are `a`. */
#define OP(name, Args) void cuda_##name(Stream *stream, const Args *a)
#define DECLARE_CUDA_OP(name, Args) OP(name, Args);
OPS_LIST(DECLARE_CUDA_OP)

#define DATA(member) tensor_floats(&a->member)

/* tally.c. Every kernel, copy, fill and library call of a step is made through this. */
#define LAUNCH(stream, kernel, bytes, call)                                                        \
    ((void)(tally_begin(stream) && (call)), tally_end(stream, kernel, bytes))
bool tally_begin(Stream *stream);
void tally_end(Stream *stream, const char *kernel, int64_t bytes);
double cuda_time(Stream *stream, void (*work)(void *context), void *context);

static inline int64_t bytes_of(Tensor tensor) {
    return tensor_count(tensor) * (int64_t)dtype_size(tensor.type);
}

/* elementwise.cu. out = x, or out += x; a NULL x is zeros. */
void cuda_set_floats(Stream *stream, float *out, const float *x, int64_t count);
void cuda_add_floats(Stream *stream, float *out, const float *x, int64_t count);

/* blas.c. Launches the product, without its bias or epilogue. */
void cuda_blas_multiply(Stream *stream, const GemmArgs *a);

/* versions.c. Fails, naming the two that do not fit, unless the driver and the libraries do. */
bool cuda_check_versions(Stream *stream, DeviceInfo *info);

/* graph.c */
void cuda_replay(Stream *stream, void **recording, void (*work)(void *context), void *context);
void cuda_forget(Stream *stream, void *recording);
void cuda_drop_graphs(Gpu *gpu);

/* collective.c. Waiting is here since among ranks it must not be for ever. */
void cuda_connect(Stream *stream, Ranks *ranks);
void cuda_combine(Stream *stream, float *x, int64_t count);
void cuda_wait(Stream *stream);
void cuda_leave(Gpu *gpu);

/* watchdog.c. Watching brackets calls that may block on another rank. */
bool cuda_watchdog_open(Gpu *gpu, const Ranks *ranks, Error *error);
void cuda_watchdog_close(Gpu *gpu);
void cuda_watch(const Gpu *gpu, bool on);

#ifdef __cplusplus
}
#endif
