/* Choosing, opening and closing a device. */
#include <dlfcn.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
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
static bool open_gpu(Ops *first, const OpsOptions *options, Error *error) {
    if (!getenv(CUDA_MODULE_VARIABLE) && !dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL)) {
        return error_set(error, "no NVIDIA driver is installed");
    }
    const Backend *backend = module_load("cuda", CUDA_MODULE_VARIABLE, sizeof *backend, error);
    first->backend = backend ? *backend : first->backend;
    return backend && (first->stream.state = backend->open_stream(options, &first->info, error));
}

static bool open_first_stream(Ops *first, const OpsOptions *options, Error *error) {
    const char *device = options->device ? options->device : "cpu";
    int64_t index = 0;
    if (strcmp(device, "cpu") == 0) {
        return open_cpu(first, options, error);
    }
    bool is_auto = strcmp(device, "auto") == 0;
    if (!is_auto && strcmp(device, "cuda") != 0 &&
        !(text_starts_with(device, "cuda:") && text_to_integer(&index, device + 5) && index >= 0 &&
          index < 1024)) {
        return error_input(error, "the device must be auto, cpu, cuda or cuda:N, not \"%s\"",
                           device);
    }
    if (open_gpu(first, options, error)) {
        return true;
    }
    if (!is_auto) {
        Error cause = *error;
        return error_set(error, "there is no usable GPU: %s; use --device cpu", cause.message);
    }
    log_info("using the CPU, as there is no usable GPU: %s", error->message);
    return open_cpu(first, options, error);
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
    Ops *ops = memory_aligned(sizeof *ops * (size_t)first.info.streams, error);
    if (!ops) {
        first.backend.close_stream(first.stream.state);
        return NULL;
    }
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
    free(ops);
}

const DeviceInfo *ops_info(const Ops *ops) {
    return &ops->info;
}

Ranks *ops_ranks(const Ops *ops) {
    return ops->ranks;
}
