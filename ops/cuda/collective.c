/* Sums over ranks, by NCCL. It is loaded only when there are ranks, so its few types are stated
 * here. */
#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/date.h"
#include "base/log.h"
#include "base/memory.h"
#include "ops/cuda/lane.h"

enum { NCCL_FLOAT32 = 7, NCCL_SUM = 0, NCCL_IN_PROGRESS = 7, POLL_MICROSECONDS = 50 };

/* The watchdog lets the deadline that can name the silent rank come first. */
enum { WATCHDOG_GRACE_SECONDS = 10 };

typedef struct UniqueId {
    char bytes[128];
} UniqueId;

struct Collective {
    Team *team;
    void *communicator;
    timer_t watchdog;
    int (*ncclGetUniqueId)(UniqueId *id);
    int (*ncclCommInitRank)(void **communicator, int size, UniqueId id, int rank);
    int (*ncclAllReduce)(const void *from, void *to, size_t count, int type, int op,
                         void *communicator, cudaStream_t stream);
    int (*ncclCommGetAsyncError)(void *communicator, int *status);
    int (*ncclCommAbort)(void *communicator);
    const char *(*ncclGetErrorString)(int status);
};

#define FIND(name) (*(void **)&c->name = dlsym(library, #name))
#define NCCL(lane, call, ...) (LIVE(lane) && check_nccl(lane, #call, c->call(__VA_ARGS__)))

static bool check_nccl(Lane *lane, const char *call, int status) {
    return status == 0 || status == NCCL_IN_PROGRESS ||
           error_set(&lane->error, "%s failed: %s", call,
                     gpu_of(lane)->collective->ncclGetErrorString(status));
}

static void end_process(union sigval rank) {
    log_error("rank %d: NCCL gave no answer (TFT_RANK_TIMEOUT); go on with --resume",
              rank.sival_int);
    _exit(ERROR_FAILED);
}

void cuda_watch(const Gpu *gpu, bool on) {
    const Collective *c = gpu->collective;
    if (c) {
        time_t seconds = on ? (time_t)fmin(c->team->patience, 1e9) + WATCHDOG_GRACE_SECONDS : 0;
        timer_settime(c->watchdog, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL);
    }
}

void cuda_connect(Lane *lane, Team *team) {
    Collective *c = NULL;
    UniqueId id = {0};
    if (!MEMORY_NEW(c, 1, &lane->error)) {
        return;
    }
    struct sigevent alarm = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = end_process,
                             .sigev_value.sival_int = team->rank};
    if (timer_create(CLOCK_MONOTONIC, &alarm, &c->watchdog) != 0) {
        error_errno(&lane->error, ERROR_FAILED, "cannot make a timer");
        free(c);
        return;
    }
    c->team = team;
    gpu_of(lane)->collective = c;
    void *library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library || !FIND(ncclGetUniqueId) || !FIND(ncclCommInitRank) || !FIND(ncclAllReduce) ||
        !FIND(ncclCommGetAsyncError) || !FIND(ncclCommAbort) || !FIND(ncclGetErrorString)) {
        error_set(&lane->error, "ranks on GPUs need NCCL (%s); install it", dlerror());
        return;
    }
    if ((team->rank != 0 || NCCL(lane, ncclGetUniqueId, &id)) &&
        team_broadcast(team, &id, sizeof id, &lane->error)) {
        cuda_watch(gpu_of(lane), true);
        (void)NCCL(lane, ncclCommInitRank, &c->communicator, team->size, id, team->rank);
        cuda_watch(gpu_of(lane), false);
    }
}

void cuda_combine(Lane *lane, float *x, int64_t count) {
    const Collective *c = gpu_of(lane)->collective;
    lane->op = OP_add;
    LAUNCH(lane, "ncclAllReduce", 2 * count * (int64_t)sizeof *x,
           NCCL(lane, ncclAllReduce, x, x, (size_t)count, NCCL_FLOAT32, NCCL_SUM, c->communicator,
                gpu_of(lane)->stream));
}

void cuda_wait(Lane *lane) {
    Gpu *gpu = gpu_of(lane);
    const Collective *c = gpu->collective;
    if (!c || !c->communicator) {
        (void)CUDA(lane, cudaStreamSynchronize, gpu->stream);
        return;
    }
    cudaError_t status = cudaErrorNotReady;
    int trouble = 0;
    for (double deadline = clock_monotonic() + c->team->patience;
         LIVE(lane) && (status = cudaStreamQuery(gpu->stream)) == cudaErrorNotReady;) {
        if (NCCL(lane, ncclCommGetAsyncError, c->communicator, &trouble) &&
            check_nccl(lane, "ncclAllReduce", trouble) && clock_monotonic() > deadline) {
            team_give_up(c->team, &lane->error);
        }
        usleep(POLL_MICROSECONDS);
    }
    if (!LIVE(lane) || !check_cuda(lane, "cudaStreamQuery", status)) {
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
    timer_delete(c->watchdog);
    free(c);
    gpu->collective = NULL;
}
