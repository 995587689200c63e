/* A device's results against the CPU's. */
#pragma once

#include "base/json.h"
#include "ops/ops.h"

typedef struct SelftestRequest {
    OpsOptions options; /* of the device, which is opened once for each precision */
    bool full;          /* add the workloads' real sizes */
    void (*on_start)(const char *device, const char *reference, const char *versions);
    void (*on_check)(const json_t *check); /* as each ends */
} SelftestRequest;

/* Every op at sizes where launches go wrong, whole steps and forecasts; in fp32, and then in the
 * device's reduced precision. The CPU is compared with its own most basic instruction set.
 *
 * A check that is wrong, is refused, aborts or hangs is counted in the result's "failed", and the
 * rest go on, if need be in a new process: see child.h, whose rules hold. */
json_t *selftest_run(const SelftestRequest *request, Error *error);
