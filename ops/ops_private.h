/* The inside of an Ops, for the files of this folder. */
#pragma once

#include "ops/backend.h"
#include "ops/pool.h"

/* ops_open() makes an array of these, one for each stream; the first stands for the whole. */
struct Ops {
    _Alignas(64) Backend backend;
    Stream stream;
    DeviceInfo info;
    OpsCounters counters;
    int64_t held_bytes;
    Pool *pool;
    Ranks *ranks;
    bool rehearsing, profiling;
};

static inline bool ops_failed(const Ops *ops) {
    return ops->stream.error.kind != ERROR_NONE;
}
