/* Sums over ranks, by NCCL. It is loaded only when there are ranks, so its few types are stated
 * here. */
#include <dlfcn.h>
#include <glib.h>
#include <unistd.h>

#include "base/date.h"
#include "ops/cuda/gpu.h"

enum { NCCL_FLOAT32 = 7, NCCL_SUM = 0, NCCL_IN_PROGRESS = 7, POLL_MICROSECONDS = 50 };

typedef struct UniqueId {
    char bytes[128];
} UniqueId;

struct Collective {
    Ranks *ranks;
    void *communicator;
    int (*ncclGetUniqueId)(UniqueId *id);
    int (*ncclCommInitRank)(void **communicator, int size, UniqueId id, int rank);
    int (*ncclAllReduce)(const void *from, void *to, size_t count, int type, int op,
                         void *communicator, cudaStream_t native);
    int (*ncclCommGetAsyncError)(void *communicator, int *status);
    int (*ncclCommAbort)(void *communicator);
    const char *(*ncclGetErrorString)(int status);
};

#define FIND(name) (*(void **)&c->name = dlsym(library, #name))
#define NCCL(stream, call, ...) (LIVE(stream) && check_nccl(stream, #call, c->call(__VA_ARGS__)))

static bool check_nccl(Stream *stream, const char *call, int status) {
    return status == 0 || status == NCCL_IN_PROGRESS ||
           error_set(&stream->error, "%s failed: %s", call,
                     gpu_of(stream)->collective->ncclGetErrorString(status));
}

void cuda_connect(Stream *stream, Ranks *ranks) {
    UniqueId id = {0};
    if (!cuda_watchdog_open(gpu_of(stream), ranks, &stream->error)) {
        return;
    }
    Collective *c = g_new0(Collective, 1);
    c->ranks = ranks;
    gpu_of(stream)->collective = c;
    void *library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library || !FIND(ncclGetUniqueId) || !FIND(ncclCommInitRank) || !FIND(ncclAllReduce) ||
        !FIND(ncclCommGetAsyncError) || !FIND(ncclCommAbort) || !FIND(ncclGetErrorString)) {
        error_set(&stream->error, "ranks on GPUs need NCCL (%s); install it", dlerror());
        return;
    }
    if ((ranks->rank != 0 || NCCL(stream, ncclGetUniqueId, &id)) &&
        ranks_broadcast(ranks, &id, sizeof id, &stream->error)) {
        cuda_watch(gpu_of(stream), true);
        (void)NCCL(stream, ncclCommInitRank, &c->communicator, ranks->size, id, ranks->rank);
        cuda_watch(gpu_of(stream), false);
    }
}

void cuda_combine(Stream *stream, float *x, int64_t count) {
    const Collective *c = gpu_of(stream)->collective;
    stream->op = OP_add;
    LAUNCH(stream, "ncclAllReduce", 2 * count * (int64_t)sizeof *x,
           NCCL(stream, ncclAllReduce, x, x, (size_t)count, NCCL_FLOAT32, NCCL_SUM, c->communicator,
                gpu_of(stream)->native));
}

void cuda_wait(Stream *stream) {
    Gpu *gpu = gpu_of(stream);
    const Collective *c = gpu->collective;
    if (!c || !c->communicator) {
        (void)CUDA(stream, cudaStreamSynchronize, gpu->native);
        return;
    }
    cudaError_t status = cudaErrorNotReady;
    int trouble = 0;
    for (double deadline = clock_monotonic() + c->ranks->patience;
         LIVE(stream) && (status = cudaStreamQuery(gpu->native)) == cudaErrorNotReady;) {
        if (NCCL(stream, ncclCommGetAsyncError, c->communicator, &trouble) &&
            check_nccl(stream, "ncclAllReduce", trouble) && clock_monotonic() > deadline) {
            ranks_give_up(c->ranks, &stream->error);
        }
        usleep(POLL_MICROSECONDS);
    }
    if (!LIVE(stream) || !check_cuda(stream, "cudaStreamQuery", status)) {
        cuda_leave(gpu); /* or freeing memory would wait on the collective for ever */
    }
}

/* ncclCommAbort() waits until every graph that uses the communicator has been destroyed. */
void cuda_leave(Gpu *gpu) {
    Collective *c = gpu->collective;
    if (!c) {
        return;
    }
    cuda_watch(gpu, true);
    cuda_drop_graphs(gpu);
    if (c->communicator) {
        c->ncclCommAbort(c->communicator);
    }
    cuda_watchdog_close(gpu);
    g_free(c);
    gpu->collective = NULL;
}
