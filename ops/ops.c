/* Memory, transfers, parallel tasks and counters: all of an Ops but the ops. */
#include "ops/ops_private.h"

#include "base/date.h"

/* Stands in for storage during a rehearsal. Never read or written. */
static const float rehearsal_storage;

bool ops_status(const Ops *ops, Error *error) {
    if (ops_failed(ops)) {
        *error = ops->stream.error;
    }
    return !ops_failed(ops);
}

static size_t bytes_of(Tensor tensor) {
    return (size_t)tensor_count(tensor) * dtype_size(tensor.type);
}

static bool is_live(const Ops *ops) {
    return !ops->rehearsing && !ops_failed(ops);
}

Tensor ops_allocate(Ops *ops, DType type, Shape shape) {
    Tensor tensor = tensor_wrap(NULL, type, shape);
    tensor.device = ops->info.device;
    ops->counters.allocations += bytes_of(tensor) > 0;
    ops->counters.allocated_bytes += (int64_t)bytes_of(tensor);
    ops->held_bytes += (int64_t)bytes_of(tensor);
    if (ops->rehearsing || bytes_of(tensor) == 0) {
        tensor.storage = (void *)&rehearsal_storage;
    } else if (!ops_failed(ops)) {
        tensor.storage = ops->backend.allocate(&ops->stream, bytes_of(tensor));
    }
    return tensor;
}

void ops_release(Ops *ops, Tensor *tensor) {
    if (tensor->storage) {
        ops->held_bytes -= (int64_t)bytes_of(*tensor);
    }
    if (tensor->storage && tensor->storage != &rehearsal_storage) {
        ops->backend.release(&ops->stream, tensor->storage, bytes_of(*tensor));
    }
    *tensor = TENSOR_NONE;
}

int64_t ops_memory_left(const Ops *ops) {
    return ops->info.memory - ops->held_bytes;
}

static bool can_transfer(Ops *ops, const char *name, Tensor device, Tensor host) {
    if (!is_live(ops)) {
        return false;
    }
    bool fits = tensor_is_contiguous(device) && tensor_is_contiguous(host) &&
                device.device == ops->info.device && host.device == DEVICE_CPU &&
                device.type == host.type && tensor_count(device) == tensor_count(host);
    return fits
               ? tensor_count(host) > 0
               : error_set(&ops->stream.error, "%s: the device's %s and the host's %s do not match",
                           name, tensor_describe(device).text, tensor_describe(host).text);
}

void ops_upload(Ops *ops, Tensor out, Tensor host) {
    if (can_transfer(ops, "upload", out, host)) {
        ops->backend.upload(&ops->stream, tensor_data(out), tensor_data(host), bytes_of(host));
    }
}

bool ops_download(Ops *ops, Tensor host, Tensor x, Error *error) {
    if (can_transfer(ops, "download", x, host)) {
        ops->backend.download(&ops->stream, tensor_data(host), tensor_data(x), bytes_of(host));
    }
    return ops_status(ops, error);
}

void ops_combine(Ops *ops, Tensor x) {
    if (!ops->ranks || !is_live(ops)) {
        return;
    }
    if (ops->backend.combine) {
        ops->backend.combine(&ops->stream, tensor_floats(&x), tensor_count(x));
    } else {
        ranks_sum_floats(ops->ranks, tensor_floats(&x), tensor_count(x), &ops->stream.error);
    }
}

Tensor ops_share(Ops *ops, Tensor host) {
    if (ops->info.device == DEVICE_CPU) {
        return host;
    }
    Tensor copy = ops_allocate(ops, host.type, tensor_shape(host));
    ops_upload(ops, copy, host);
    return copy;
}

void ops_unshare(Ops *ops, Tensor *shared) {
    if (ops->info.device != DEVICE_CPU) {
        ops_release(ops, shared);
    }
    *shared = TENSOR_NONE;
}

int64_t ops_lstm_packed_size(Ops *ops, int64_t width) {
    return ops_failed(ops) ? 0 : ops->backend.kernels->lstm_packed_size(&ops->stream, width);
}

int64_t ops_lstm_reserve_size(Ops *ops, int64_t steps, int64_t windows, int64_t width,
                              bool training) {
    return ops_failed(ops) ? 0
                           : ops->backend.kernels->lstm_reserve_size(&ops->stream, steps, windows,
                                                                     width, training);
}

const char *const lstm_algorithm_names[] = {"persistent", "standard", NULL};
const char *const product_limit_names[] = {"usual", "low", "high", NULL};

LstmAlgorithm ops_lstm_algorithm(const Ops *ops) {
    return ops->stream.lstm_used;
}

GpuVariant ops_variant(const Ops *ops) {
    return ops->stream.variant;
}

void ops_set_variant(Ops *ops, GpuVariant variant) {
    ops->stream.variant = variant;
}

int64_t ops_shard_windows(const Ops *ops, int64_t steps, int64_t width) {
    return ops->backend.shard_windows(steps, width);
}

int64_t ops_block_rows(const Ops *ops, int64_t width) {
    return ops->backend.block_rows(width);
}

void ops_fork(Ops *ops) {
    if (ops->backend.fork) {
        ops->backend.fork(&ops->stream);
    }
}

void ops_branch(Ops *ops) {
    if (ops->backend.branch) {
        ops->backend.branch(&ops->stream);
    }
}

void ops_join(Ops *ops) {
    if (ops->backend.join) {
        ops->backend.join(&ops->stream);
    }
}

typedef struct Call {
    Ops *ops;
    OpsTask *task;
    OpsWork *work;
    void *context;
} Call;

static void run_task(void *context, int thread, int index) {
    const Call *call = context;
    call->task(&call->ops[thread], call->context, index);
}

void ops_parallel(Ops *ops, int count, OpsTask *task, void *context) {
    if (ops->backend.fork || !is_live(ops)) {
        ops_fork(ops);
        for (int i = 0; i < count && !ops_failed(ops); i++) {
            ops_branch(ops);
            task(ops, context, i);
        }
        ops_join(ops);
        return;
    }
    pool_run(ops->pool, count, run_task, &(Call){.ops = ops, .task = task, .context = context});
    for (int i = 1; i < ops->info.streams && !ops_failed(ops); i++) {
        ops_status(&ops[i], &ops->stream.error);
    }
}

static void run_work(void *context) {
    const Call *call = context;
    call->work(call->ops, call->context);
}

void ops_replay(Ops *ops, void **recording, OpsWork *work, void *context) {
    if (ops->backend.replay && is_live(ops) && !ops->profiling && !ops->stream.counting_only) {
        Call call = {.ops = ops, .work = work, .context = context};
        ops->backend.replay(&ops->stream, recording, run_work, &call);
    } else {
        work(ops, context);
    }
}

void ops_forget(Ops *ops, void **recording) {
    if (*recording) {
        ops->backend.forget(&ops->stream, *recording);
        *recording = NULL;
    }
}

double ops_time(Ops *ops, OpsWork *work, void *context) {
    Call call = {.ops = ops, .work = work, .context = context};
    if (ops->backend.time) {
        return ops->backend.time(&ops->stream, run_work, &call);
    }
    double started = clock_monotonic();
    work(ops, context);
    return clock_monotonic() - started;
}

void ops_count_only(Ops *ops, bool on) {
    ops->stream.counting_only = on;
}

void ops_rehearse(Ops *ops, bool on) {
    ops->rehearsing = on;
}

bool ops_is_rehearsing(const Ops *ops) {
    return ops->rehearsing;
}

int64_t ops_bytes_for(Ops *ops, OpsWork *work, void *context) {
    const OpsCounters before = ops->counters;
    bool was_rehearsing = ops->rehearsing;
    ops->rehearsing = true;
    work(ops, context);
    int64_t bytes = ops->counters.allocated_bytes - before.allocated_bytes;
    ops->rehearsing = was_rehearsing;
    ops->counters = before;
    return bytes;
}

OpsCounters ops_counters(const Ops *ops) {
    OpsCounters total = ops->counters;
    total.tallies = ops->stream.tallies;
    for (int i = 1; i < ops->info.streams; i++) {
        const OpsCounters *stream = &ops[i].counters;
        total.allocations += stream->allocations;
        total.allocated_bytes += stream->allocated_bytes;
        total.layout_copies += stream->layout_copies;
        total.layout_copy_bytes += stream->layout_copy_bytes;
        total.multiply_adds += stream->multiply_adds;
        for (int op = 0; op < OP_COUNT; op++) {
            total.calls[op] += stream->calls[op];
            total.seconds[op] += stream->seconds[op];
        }
    }
    return total;
}
