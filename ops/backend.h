/* The table that a back end fills. Operands arrive already checked against ops/args.h. */
#pragma once

#include "ops/ops.h"

/* What a back end's functions run on: its own state for one lane, and where to report failure. */
typedef struct Lane {
    void *state;
    Error error;
    Op op; /* the one that is being issued */
    /* For a GPU: */
    bool counting_only;
    LaunchTallies tallies;
    LstmAlgorithm lstm_limit, lstm_used;
} Lane;

typedef struct Kernels {
#define KERNEL_MEMBER(name, Args) void (*name)(Lane *, const Args *);
    OPS_LIST(KERNEL_MEMBER)
#undef KERNEL_MEMBER
    int64_t (*lstm_packed_size)(Lane *, int64_t width);
    int64_t (*lstm_reserve_size)(Lane *, int64_t steps, int64_t windows, int64_t width,
                                 bool training);
} Kernels;

typedef struct Backend {
    const Kernels *kernels;
    void *(*open_lane)(const OpsOptions *options, DeviceInfo *info, Error *error);
    void (*close_lane)(void *state);

    void *(*allocate)(Lane *, size_t bytes);
    void (*release)(Lane *, void *memory, size_t bytes);
    void (*upload)(Lane *, void *device, const void *host, size_t bytes);
    void (*download)(Lane *, void *host, const void *device, size_t bytes);

    int64_t (*shard_windows)(int64_t steps, int64_t width);
    int64_t (*block_rows)(int64_t width);

    /* Optional, for a back end that queues its work. */
    void (*fork)(Lane *);
    void (*branch)(Lane *);
    void (*join)(Lane *);
    double (*time)(Lane *, void (*work)(void *context), void *context);
    void (*replay)(Lane *, void **recording, void (*work)(void *context), void *context);
    void (*forget)(Lane *, void *recording);
    void (*connect)(Lane *, Team *team);
    void (*combine)(Lane *, float *x, int64_t count); /* without it, x is summed on the host */
} Backend;
