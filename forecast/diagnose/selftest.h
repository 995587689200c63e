/* A device's results against the CPU's. */
#pragma once

#include "base/json.h"
#include "forecast/diagnose/workload.h"

/* Every op at sizes where launches go wrong, and whole steps; `full` adds the workloads' real
 * sizes. `ops` is in fp32, and on a GPU tf32 is tried too. A check that fails, or
 * that a library refuses, is counted in the result's "failed". The CPU is compared with its own
 * most basic instruction set. */
json_t *selftest_run(const Ops *ops, bool full, Error *error);

/* Seconds for one step. */
typedef struct StepTimes {
    double cpu, gpu;
} StepTimes;

/* Fails unless a GPU's first step of the job's shape and batch, and the same step replayed from a
 * graph, give the CPU's loss and gradients. `gpu` was opened with `options`. `times` may be NULL.
 */
bool selftest_before_training(StepTimes *times, Ops *gpu, const OpsOptions *options,
                              const Workload *job, Error *error);
