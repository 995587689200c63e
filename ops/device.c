/* Choosing, opening and closing a device. */
#include <dlfcn.h>
#include <glib.h>
#include <string.h>

#include "base/text.h"
#include "ops/cpu/cpu.h"
#include "ops/module.h"
#include "ops/ops_private.h"

#define CUDA_MODULE_VARIABLE "TFT_CUDA_MODULE"

static bool open_cpu(Ops *first, const OpsOptions *options, Error *error) {
    return cpu_backend(&first->backend, options, error) &&
           (first->stream.state = first->backend.open_stream(options, &first->info, error));
}

/* Loading cuBLAS takes a fifth of a second and 150 MB, so the driver is looked for first. */
bool ops_gpu_is_present(void) {
    return getenv(CUDA_MODULE_VARIABLE) || dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
}

static bool open_module(Ops *first, const char *name, const OpsOptions *options, Error *error) {
    pulse_enter(options->pulse);
    const Backend *backend = module_load(name, CUDA_MODULE_VARIABLE, sizeof *backend, error);
    if (backend) {
        first->backend = *backend;
        first->stream.state = backend->open_stream(options, &first->info, error);
    }
    pulse_leave(options->pulse);
    return first->stream.state != NULL;
}

/* The module for CUDA 12 comes first. Every cuDNN 9 has one name, and only one can be loaded, so a
 * module that the driver was too old for would leave the wrong one behind. */
static bool open_either_module(Ops *first, const OpsOptions *options, Error *error) {
    if (getenv(CUDA_MODULE_VARIABLE) || !module_exists("cuda12")) {
        return open_module(first, "cuda", options, error);
    }
    if (open_module(first, "cuda12", options, error)) {
        return true;
    }
    if (!module_exists("cuda") || (first->backend.kernels && !ops_gpu_is_present())) {
        return false;
    }
    Error older = *error;
    Error newer;
    return open_module(first, "cuda", options, &newer) ||
           error_set(error, "with CUDA 12, %s; with CUDA 13, %s", older.message, newer.message);
}

/* It goes on without a driver, so that an installation can be checked on a host that has no card.
 */
static bool open_gpu(Ops *first, const OpsOptions *options, Error *error) {
    if (open_either_module(first, options, error)) {
        return true;
    }
    if (first->backend.kernels || ops_gpu_is_present()) {
        return false;
    }
    Error cause = *error;
    return error_set(error, "no NVIDIA driver is installed, and %s", cause.message);
}

static bool open_first_stream(Ops *first, const OpsOptions *options, Error *error) {
    const char *device = options->device ? options->device : "cpu";
    int64_t index = 0;
    if (strcmp(device, "cpu") == 0) {
        return open_cpu(first, options, error);
    }
    if (strcmp(device, "cuda") != 0 &&
        !(g_str_has_prefix(device, "cuda:") && text_to_integer(&index, device + 5) && index >= 0 &&
          index < 1024)) {
        return error_input(error, "the device must be auto, cpu, cuda or cuda:N, not \"%s\"",
                           device);
    }
    return open_gpu(first, options, error) || error_prefix(error, "there is no usable GPU");
}

static bool join_ranks(Ops *ops, Error *error) {
    if (ops->ranks && !ranks_agree(ops->ranks, ops->info.device, "kind of device", error)) {
        return false;
    }
    if (ops->ranks && ops->backend.connect) {
        ops->backend.connect(&ops->stream, ops->ranks);
    }
    return ops_status(ops, error);
}

Ops *ops_open(const OpsOptions *options, Error *error) {
    Ops first = {.stream.lstm_used = LSTM_STANDARD,
                 .profiling = options->profile,
                 .ranks = options->apart ? NULL : options->ranks};
    if (!open_first_stream(&first, options, error)) {
        return NULL;
    }
    Ops *ops = g_aligned_alloc((size_t)first.info.streams, sizeof *ops, _Alignof(Ops));
    ops[0] = first;
    bool ok = true;
    for (int i = 1; i < first.info.streams; i++) {
        ops[i] = first;
        ops[i].stream.state = ok ? first.backend.open_stream(options, &ops[i].info, error) : NULL;
        ok = ops[i].stream.state != NULL;
    }
    ops->pool = ok ? pool_create(first.info.streams, error) : NULL;
    if (!ops->pool || !join_ranks(ops, error)) {
        ops_close(ops);
        return NULL;
    }
    return ops;
}

void ops_close(Ops *ops) {
    if (!ops) {
        return;
    }
    pool_destroy(ops->pool);
    for (int i = 0; i < ops->info.streams && ops[i].stream.state; i++) {
        ops->backend.close_stream(ops[i].stream.state);
    }
    g_aligned_free(ops);
}

const DeviceInfo *ops_info(const Ops *ops) {
    return &ops->info;
}

Ranks *ops_ranks(const Ops *ops) {
    return ops->ranks;
}
