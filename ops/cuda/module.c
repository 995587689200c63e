/* The module's table, and a GPU's opening, closing and memory. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "ops/cuda/lstm.h"
#include "ops/cuda/queue.h"
#include "ops/module.h"

#define BLAS_WORKSPACE_BYTES ((size_t)32 << 20)

enum { LEAST_CAPABILITY = 75 };

/* With no driver the runtime gives the same error as with an old one. */
static bool count_devices(int *count, Lane *lane) {
    int driver = 0;
    if (!CUDA(lane, cudaDriverGetVersion, &driver)) {
        return false;
    }
    if (driver == 0) {
        return error_set(&lane->error, "no NVIDIA driver is installed");
    }
    cudaError_t status = cudaGetDeviceCount(count);
    if (status == cudaErrorInsufficientDriver) {
        return error_set(&lane->error,
                         "the NVIDIA driver is too old: it has CUDA %d.%d, and %d.0 is needed",
                         driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    }
    return status == cudaErrorNoDevice
               ? error_set(&lane->error, "the NVIDIA driver finds no device")
               : check_cuda(lane, "cudaGetDeviceCount", status);
}

static bool choose_device(Lane *lane, const OpsOptions *options, DeviceInfo *info) {
    const char *colon = strchr(options->device, ':');
    struct cudaDeviceProp properties;
    int count = 0;
    if (!count_devices(&count, lane)) {
        return false;
    }
    /* A launcher may show each rank all of the machine's GPUs, or only its own. */
    int index = colon                        ? (int)strtol(colon + 1, NULL, 10)
                : options->team && count > 1 ? options->team->local_rank
                                             : 0;
    if (index >= count) {
        return error_set(&lane->error, "there is no device cuda:%d; this machine has %d", index,
                         count);
    }
    *info = (DeviceInfo){.device = DEVICE_CUDA, .lanes = 1, .index = index};
    if (!CUDA(lane, cudaSetDevice, index) ||
        !CUDA(lane, cudaGetDeviceProperties, &properties, index) ||
        !CUDA(lane, cudaDeviceGetPCIBusId, info->bus_id, sizeof info->bus_id, index)) {
        return false;
    }
    /* tf32 came with compute capability 8.0. bf16 gets it too: while activations are floats,
     * casting them would cost more launches and bytes than the narrower products could repay. */
    bool exact = properties.major < 8 || options->precision == PRECISION_FP32;
    info->precision = gpu_of(lane)->precision = exact ? PRECISION_FP32 : PRECISION_TF32;
    info->emulated = properties.multiProcessorCount == 0;
    snprintf(info->name, sizeof info->name, "cuda:%d (%.64s, %s)", index, properties.name,
             exact ? "fp32" : "tf32");
    return properties.major * 10 + properties.minor >= LEAST_CAPABILITY ||
           error_set(&lane->error, "%s has compute capability %d.%d, and 7.5 is needed",
                     properties.name, properties.major, properties.minor);
}

static void *allocate(Lane *lane, size_t bytes) {
    void *memory = NULL;
    size_t spare = 0;
    size_t total = 0;
    cudaError_t status = LIVE(lane) ? cudaMalloc(&memory, bytes) : cudaSuccess;
    if (status == cudaErrorMemoryAllocation && cudaMemGetInfo(&spare, &total) == cudaSuccess) {
        error_set(
            &lane->error,
            "cudaMalloc failed: the GPU has too little memory, with %.0f MB more needed and %.0f "
            "of %.0f MB free",
            (double)bytes / 1e6, (double)spare / 1e6, (double)total / 1e6);
    } else if (check_cuda(lane, "cudaMalloc", status)) {
        (void)CUDA(lane, cudaMemsetAsync, memory, 0, bytes, gpu_of(lane)->stream);
    }
    return memory;
}

static void release(Lane *lane, void *memory, size_t bytes) {
    (void)bytes;
    cudaError_t status = cudaFree(memory);
    (void)(LIVE(lane) && check_cuda(lane, "cudaFree", status));
}

/* Waiting comes first too: a copy of pageable memory would block behind a collective that hangs. */
static void transfer(Lane *lane, void *to, const void *from, size_t bytes,
                     enum cudaMemcpyKind kind) {
    cuda_wait(lane);
    (void)CUDA(lane, cudaMemcpyAsync, to, from, bytes, kind, gpu_of(lane)->stream);
    cuda_wait(lane);
}

static void upload(Lane *lane, void *device, const void *host, size_t bytes) {
    transfer(lane, device, host, bytes, cudaMemcpyHostToDevice);
}

static void download(Lane *lane, void *host, const void *device, size_t bytes) {
    transfer(lane, host, device, bytes, cudaMemcpyDeviceToHost);
}

/* Every result has been read by now, so a failure here can change none of them. */
static void close_lane(void *state) {
    Gpu *gpu = state;
    cuda_leave(gpu);
    cuda_free_plans(gpu);
    queue_destroy(gpu->queue);
    (void)(gpu->started && cudaEventDestroy(gpu->started));
    (void)(gpu->ended && cudaEventDestroy(gpu->ended));
    if (gpu->dnn) {
        cudnnDestroy(gpu->dnn);
    }
    if (gpu->blas) {
        cublasDestroy(gpu->blas);
    }
    if (gpu->stream) {
        cudaFree(gpu->scratch);
        cudaFree(gpu->blas_workspace);
        cudaStreamDestroy(gpu->stream);
    }
    free(gpu);
}

/* Setting cuBLAS's stream discards its workspace, so the stream comes first. */
static bool start_libraries(Lane *lane, Gpu *gpu) {
    return CUDA(lane, cudaStreamCreateWithFlags, &gpu->stream, cudaStreamNonBlocking) &&
           CUDA(lane, cudaEventCreate, &gpu->started) && CUDA(lane, cudaEventCreate, &gpu->ended) &&
           (gpu->queue = queue_create(&lane->error)) &&
           (gpu->scratch = allocate(lane, SCRATCH_FLOATS * sizeof(float))) &&
           (gpu->blas_workspace = allocate(lane, BLAS_WORKSPACE_BYTES)) &&
           BLAS(lane, cublasCreate, &gpu->blas) &&
           BLAS(lane, cublasSetStream, gpu->blas, gpu->stream) &&
           BLAS(lane, cublasSetWorkspace, gpu->blas, gpu->blas_workspace, BLAS_WORKSPACE_BYTES) &&
           DNN(lane, cudnnCreate, &gpu->dnn) && DNN(lane, cudnnSetStream, gpu->dnn, gpu->stream);
}

static void *open_lane(const OpsOptions *options, DeviceInfo *info, Error *error) {
    Gpu *gpu = NULL;
    size_t spare = 0;
    size_t total = 0;
    if (!MEMORY_NEW(gpu, 1, error)) {
        return NULL;
    }
    Lane lane = {.state = gpu};
    gpu->profiling = options->profile;
    setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", false); /* for repeatable products inside cuDNN */
    if (!choose_device(&lane, options, info) || !start_libraries(&lane, gpu) ||
        !CUDA(&lane, cudaMemGetInfo, &spare, &total)) {
        *error = lane.error;
        close_lane(gpu);
        return NULL;
    }
    info->memory = (int64_t)spare;
    return gpu;
}

static int64_t all_windows(int64_t steps, int64_t width) {
    (void)steps, (void)width;
    return INT32_MAX;
}

static int64_t all_rows(int64_t width) {
    return all_windows(0, width);
}

#define ENTRY(name, Args) .name = cuda_##name,

static const Kernels kernels = {.lstm_packed_size = cuda_lstm_packed_size,
                                .lstm_reserve_size = cuda_lstm_reserve_size,
                                OPS_LIST(ENTRY)};

static const Backend backend = {
    .kernels = &kernels,
    .open_lane = open_lane,
    .close_lane = close_lane,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .shard_windows = all_windows,
    .block_rows = all_rows,
    .fork = queue_fork,
    .branch = queue_branch,
    .join = queue_join,
    .time = cuda_time,
    .replay = cuda_replay,
    .forget = cuda_forget,
    .connect = cuda_connect,
    .combine = cuda_combine,
};

MODULE_EXPORT(backend);
