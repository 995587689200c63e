/* Work on a GPU in a process of its own, so that an abort, a hang or a sticky error costs only that
 * process. The caller has no threads, and has not started CUDA: neither would survive the fork. */
#pragma once

#include <signal.h>

#include "ops/ops.h"

typedef enum ChildEnd {
    CHILD_SUCCEEDED,
    CHILD_FAILED, /* the work said so */
    CHILD_DIED,
    CHILD_HUNG, /* one call to the GPU outlasted TFT_CUDA_TIMEOUT, and the child was killed */
} ChildEnd;

/* The work gives `pulse` to each GPU that it opens. */
typedef bool ChildWork(void *context, Pulse *pulse, Error *error);

/* Waits for the work; unless it succeeded, `error` says why. Once `*stop` is set, if there is one,
 * the child gets SIGTERM. It never outlives the caller. */
ChildEnd child_run(ChildWork *work, void *context, const volatile sig_atomic_t *stop, Error *error);

/* Zeroed memory in which a child can leave something for its parent. */
void *child_share(size_t size);
void child_unshare(void *memory, size_t size);
