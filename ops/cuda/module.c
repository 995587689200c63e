/* The module's table, and a GPU's opening, closing and memory. */
#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "ops/cuda/lstm.h"
#include "ops/cuda/queue.h"
#include "ops/module.h"

#define BLAS_WORKSPACE_BYTES ((size_t)32 << 20)

/* Free memory that is left alone, for graphs and for kernels that are loaded on first use. */
#define SPARED_SHARE 0.1
#define LEAST_SPARED_BYTES 400e6

enum { LEAST_CAPABILITY = 75 };

static bool count_devices(int *count, Stream *stream) {
    cudaError_t status = cudaGetDeviceCount(count);
    return status == cudaErrorNoDevice
               ? error_set(&stream->error, "the NVIDIA driver finds no device")
               : check_cuda(stream, "cudaGetDeviceCount", status);
}

static bool choose_device(Stream *stream, const OpsOptions *options, DeviceInfo *info) {
    const char *colon = strchr(options->device, ':');
    struct cudaDeviceProp properties;
    int count = 0;
    if (!count_devices(&count, stream)) {
        return false;
    }
    /* A launcher may show each rank all of the machine's GPUs, or only its own. */
    int index = colon                         ? (int)strtol(colon + 1, NULL, 10)
                : options->ranks && count > 1 ? options->ranks->local_rank
                                              : 0;
    if (index >= count) {
        return error_set(&stream->error, "there is no device cuda:%d; this machine has %d", index,
                         count);
    }
    info->index = index;
    if (!CUDA(stream, cudaSetDevice, index) ||
        !CUDA(stream, cudaGetDeviceProperties, &properties, index) ||
        !CUDA(stream, cudaDeviceGetPCIBusId, info->bus_id, sizeof info->bus_id, index)) {
        return false;
    }
    /* tf32 came with compute capability 8.0. bf16 gets it too: while activations are floats,
     * casting them would cost more launches and bytes than the narrower products could repay. */
    bool exact = properties.major < 8 || options->precision == PRECISION_FP32;
    info->precision = gpu_of(stream)->precision = exact ? PRECISION_FP32 : PRECISION_TF32;
    for (size_t i = 0; i < sizeof properties.uuid.bytes; i++) {
        snprintf(info->uuid + 2 * i, 3, "%02x", (unsigned char)properties.uuid.bytes[i]);
    }
    info->emulated = properties.multiProcessorCount == 0;
    snprintf(info->name, sizeof info->name, "cuda:%d (%.64s, %s)", index, properties.name,
             exact ? "fp32" : "tf32");
    return properties.major * 10 + properties.minor >= LEAST_CAPABILITY ||
           error_set(&stream->error, "%s has compute capability %d.%d, and 7.5 is needed",
                     properties.name, properties.major, properties.minor);
}

static void *allocate(Stream *stream, size_t bytes) {
    void *memory = NULL;
    size_t spare = 0;
    size_t total = 0;
    cudaError_t status = LIVE(stream) ? PULSED(stream, cudaMalloc(&memory, bytes)) : cudaSuccess;
    if (status == cudaErrorMemoryAllocation && cudaMemGetInfo(&spare, &total) == cudaSuccess) {
        error_set(
            &stream->error,
            "cudaMalloc failed: the GPU has too little memory, with %.0f MB more needed and %.0f "
            "of %.0f MB free",
            (double)bytes / 1e6, (double)spare / 1e6, (double)total / 1e6);
    } else if (check_cuda(stream, "cudaMalloc", status)) {
        (void)CUDA(stream, cudaMemsetAsync, memory, 0, bytes, gpu_of(stream)->native);
    }
    return memory;
}

static void release(Stream *stream, void *memory, size_t bytes) {
    (void)bytes;
    cudaError_t status = PULSED(stream, cudaFree(memory));
    (void)(LIVE(stream) && check_cuda(stream, "cudaFree", status));
}

/* Waiting comes first too: a copy of pageable memory would block behind a collective that hangs. */
static void transfer(Stream *stream, void *to, const void *from, size_t bytes,
                     enum cudaMemcpyKind kind) {
    cuda_wait(stream);
    (void)CUDA(stream, cudaMemcpyAsync, to, from, bytes, kind, gpu_of(stream)->native);
    cuda_wait(stream);
}

static void upload(Stream *stream, void *device, const void *host, size_t bytes) {
    transfer(stream, device, host, bytes, cudaMemcpyHostToDevice);
}

static void download(Stream *stream, void *host, const void *device, size_t bytes) {
    transfer(stream, host, device, bytes, cudaMemcpyDeviceToHost);
}

/* Every result has been read by now, so a failure here can change none of them. */
static void close_stream(void *state) {
    Gpu *gpu = state;
    pulse_enter(gpu->pulse);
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
    if (gpu->native) {
        cudaFree(gpu->scratch);
        cudaFree(gpu->blas_workspace);
        cudaStreamDestroy(gpu->native);
    }
    pulse_leave(gpu->pulse);
    g_free(gpu);
}

/* Setting cuBLAS's stream discards its workspace, so the stream comes first. */
static bool start_libraries(Stream *stream, Gpu *gpu) {
    return CUDA(stream, cudaStreamCreateWithFlags, &gpu->native, cudaStreamNonBlocking) &&
           CUDA(stream, cudaEventCreate, &gpu->started) &&
           CUDA(stream, cudaEventCreate, &gpu->ended) &&
           (gpu->scratch = allocate(stream, SCRATCH_FLOATS * sizeof(float))) &&
           (gpu->blas_workspace = allocate(stream, BLAS_WORKSPACE_BYTES)) &&
           BLAS(stream, cublasCreate, &gpu->blas) &&
           BLAS(stream, cublasSetStream, gpu->blas, gpu->native) &&
           BLAS(stream, cublasSetWorkspace, gpu->blas, gpu->blas_workspace, BLAS_WORKSPACE_BYTES) &&
           DNN(stream, cudnnCreate, &gpu->dnn) &&
           DNN(stream, cudnnSetStream, gpu->dnn, gpu->native);
}

static void *open_stream(const OpsOptions *options, DeviceInfo *info, Error *error) {
    Gpu *gpu = g_new0(Gpu, 1);
    size_t spare = 0;
    size_t total = 0;
    Stream stream = {.state = gpu};
    gpu->profiling = options->profile;
    gpu->pulse = options->pulse;
    gpu->queue = queue_create();
    *info = (DeviceInfo){.device = DEVICE_CUDA, .streams = 1};
    setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", false); /* for repeatable products inside cuDNN */
    if (!cuda_check_versions(&stream, info) || !choose_device(&stream, options, info) ||
        !start_libraries(&stream, gpu) || !CUDA(&stream, cudaMemGetInfo, &spare, &total)) {
        *error = stream.error;
        close_stream(gpu);
        return NULL;
    }
    info->memory =
        (int64_t)fmax((double)spare - fmax(SPARED_SHARE * (double)spare, LEAST_SPARED_BYTES), 0);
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
    .open_stream = open_stream,
    .close_stream = close_stream,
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
