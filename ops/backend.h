/* The table that a back end fills. Operands arrive already checked against ops/args.h. */
#pragma once

#include "ops/ops.h"

/* What a back end's functions run on: its own state for one stream, and where to report failure. */
typedef struct Stream {
    void *state;
    Error error;
    Op op; /* the one that is being issued */
    /* For a GPU: */
    bool counting_only;
    LaunchTallies tallies;
    GpuVariant variant;
    LstmAlgorithm lstm_used;
} Stream;

typedef struct Kernels {
#define KERNEL_MEMBER(name, Args) void (*name)(Stream *, const Args *);
    OPS_LIST(KERNEL_MEMBER)
#undef KERNEL_MEMBER
    int64_t (*lstm_packed_size)(Stream *, int64_t width);
    int64_t (*lstm_reserve_size)(Stream *, int64_t steps, int64_t windows, int64_t width,
                                 bool training);
} Kernels;

typedef struct Backend {
    const Kernels *kernels;
    void *(*open_stream)(const OpsOptions *options, DeviceInfo *info, Error *error);
    void (*close_stream)(void *state);

    void *(*allocate)(Stream *, size_t bytes);
    void (*release)(Stream *, void *memory, size_t bytes);
    void (*upload)(Stream *, void *device, const void *host, size_t bytes);
    void (*download)(Stream *, void *host, const void *device, size_t bytes);

    int64_t (*shard_windows)(int64_t steps, int64_t width);
    int64_t (*block_rows)(int64_t width);

    /* Optional, for a back end that queues its work. */
    void (*fork)(Stream *);
    void (*branch)(Stream *);
    void (*join)(Stream *);
    double (*time)(Stream *, void (*work)(void *context), void *context);
    void (*replay)(Stream *, void **recording, void (*work)(void *context), void *context);
    void (*forget)(Stream *, void *recording);
    void (*connect)(Stream *, Ranks *ranks);
    void (*combine)(Stream *, float *x, int64_t count); /* without it, x is summed on the host */
} Backend;
