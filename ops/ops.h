/* The op layer: one device, its memory, and the ops of ops/args.h.
 *
 * An Ops is a stream of work. An op checks its operands and then runs, or is queued. The first
 * failure sticks, later ops do nothing, and ops_status() or ops_download() reports it; so ops
 * return nothing, and no result can be read without meeting the error. */
#pragma once

#include "base/error.h"
#include "ops/args.h"
#include "ops/ranks.h"

typedef struct Ops Ops;

typedef enum Precision { PRECISION_FP32, PRECISION_TF32, PRECISION_BF16 } Precision;

/* On a GPU. The two give results that differ in their last bits. */
typedef enum LstmAlgorithm {
    LSTM_PERSISTENT, /* one kernel for all time steps, where cuDNN has one for the shape */
    LSTM_STANDARD,
} LstmAlgorithm;

extern const char *const lstm_algorithm_names[]; /* ends with NULL */

/* On a GPU: up to what size our own kernel makes a product, rather than cuBLAS. */
typedef enum ProductLimit { PRODUCTS_USUAL, PRODUCTS_LOW, PRODUCTS_HIGH } ProductLimit;

extern const char *const product_limit_names[]; /* ends with NULL */

/* One of the ways in which a GPU can do the same work. All zeros is the usual one. */
typedef struct GpuVariant {
    bool no_graph;
    LstmAlgorithm lstm; /* the best that may be had */
    ProductLimit products;
} GpuVariant;

/* How another process can tell that a GPU hangs: a call is open, and the beats stand still. */
typedef struct Pulse {
    volatile int open_calls; /* into NVIDIA's code */
    volatile unsigned beats;
} Pulse;

static inline void pulse_enter(Pulse *pulse) {
    if (pulse) {
        pulse->beats++;
        pulse->open_calls++;
    }
}

static inline void pulse_leave(Pulse *pulse) {
    if (pulse) {
        pulse->open_calls--;
    }
}

typedef struct OpsOptions {
    const char *device;  /* "cpu", "cuda" or "cuda:N"; NULL is "cpu" */
    int threads;         /* 0 for as many as this process may use */
    Precision precision; /* the least that large products may get */
    bool profile;        /* time every op, or on a GPU every launch */
    bool plain;          /* the CPU's most basic instruction set, as something to compare with */
    Ranks *ranks; /* the ranks, which get a GPU each or share their machine's cores; or NULL */
    bool apart;   /* they work on different things, and combine nothing */
    Pulse *pulse; /* for a GPU to keep; or NULL */
} OpsOptions;

typedef struct DeviceInfo {
    Device device;
    int index;           /* a GPU's */
    int streams;         /* how many tasks of ops_parallel() run at once */
    int64_t memory;      /* bytes that may be allocated */
    char name[96];       /* for people: "cpu (avx2, 2 threads)" */
    char bus_id[32];     /* a GPU's PCI address */
    char uuid[33];       /* a GPU's */
    char versions[160];  /* of a GPU's driver and libraries, for people */
    Precision precision; /* what products really get */
    bool emulated;       /* its speed means nothing */
} DeviceInfo;

/* Whether a GPU is worth asking for. It starts nothing, so the process may still fork. */
bool ops_gpu_is_present(void);

Ops *ops_open(const OpsOptions *options, Error *error);
void ops_close(Ops *ops);
const DeviceInfo *ops_info(const Ops *ops);

/* The ranks that share each batch, or NULL; and x summed over them, in place. */
Ranks *ops_ranks(const Ops *ops);
void ops_combine(Ops *ops, Tensor x);

/* False once anything has failed. It does not wait for queued work. */
bool ops_status(const Ops *ops, Error *error);

/* Zeroed memory. On failure the tensor has no storage, and the stream has failed. */
Tensor ops_allocate(Ops *ops, DType type, Shape shape);
void ops_release(Ops *ops, Tensor *tensor);

/* Bytes that may still be allocated, counting those of a rehearsal as taken. */
int64_t ops_memory_left(const Ops *ops);

/* Between contiguous tensors of one type and size, the second kind on the host. Both wait. */
void ops_upload(Ops *ops, Tensor out, Tensor host);
bool ops_download(Ops *ops, Tensor host, Tensor x, Error *error);

/* A host tensor for the device to read: itself on the CPU, an uploaded copy elsewhere. */
Tensor ops_share(Ops *ops, Tensor host);
void ops_unshare(Ops *ops, Tensor *shared);

#define DECLARE_OP(name, Args) void ops_##name(Ops *ops, const Args *args);
OPS_LIST(DECLARE_OP)
#undef DECLARE_OP

int64_t ops_lstm_packed_size(Ops *ops, int64_t width);
int64_t ops_lstm_reserve_size(Ops *ops, int64_t steps, int64_t windows, int64_t width,
                              bool training);

/* A variant may change only while no memory is sized for the one before. */
GpuVariant ops_variant(const Ops *ops);
void ops_set_variant(Ops *ops, GpuVariant variant);

/* That of the training LSTM which was sized last. */
LstmAlgorithm ops_lstm_algorithm(const Ops *ops);

/* How many windows to take through the network at once, and how many of their rows through a chain
 * of row-wise ops at once. A CPU's answers fit its caches; a GPU takes everything. */
int64_t ops_shard_windows(const Ops *ops, int64_t steps, int64_t width);
int64_t ops_block_rows(const Ops *ops, int64_t width);

/* Between a fork and its join, each ops_branch() starts a branch: ops that write nothing which
 * another branch reads or writes. A CPU runs them as they come. A GPU waits for the outermost
 * join, and then runs the branches abreast, with like ops in one launch. Forks nest. */
void ops_fork(Ops *ops);
void ops_branch(Ops *ops);
void ops_join(Ops *ops);

/* Runs task(stream, context, 0...count-1) as the branches of a fork, and on a CPU in threads. A
 * task issues its ops on `stream`, and does not call ops_parallel(). */
typedef void OpsTask(Ops *stream, void *context, int index);
void ops_parallel(Ops *ops, int count, OpsTask *task, void *context);

/* Runs `work`, which must issue the same ops on the same memory every time: a GPU records it once
 * in `*recording`, which starts as NULL, and replays that. */
typedef void OpsWork(Ops *ops, void *context);
void ops_replay(Ops *ops, void **recording, OpsWork *work, void *context);
void ops_forget(Ops *ops, void **recording);

/* The time that the device takes over `work`, which is waited for. */
double ops_time(Ops *ops, OpsWork *work, void *context);

/* While this is on, a GPU counts its launches and does not make them. */
void ops_count_only(Ops *ops, bool on);

/* While rehearsing, ops are checked and counted but not run, and allocations are counted but have
 * no memory behind them. It is how memory is sized before the first step. */
void ops_rehearse(Ops *ops, bool on);
bool ops_is_rehearsing(const Ops *ops);

/* The bytes that `work` allocates, found by a rehearsal that leaves no trace in the counters. */
int64_t ops_bytes_for(Ops *ops, OpsWork *work, void *context);

#define OP_ENUMERATOR(name, Args) OP_##name,
typedef enum Op { OPS_LIST(OP_ENUMERATOR) OP_COUNT } Op;
#undef OP_ENUMERATOR

const char *op_name(Op op);

/* What a GPU was asked to do, for one kernel or library call of one op. A launch that serves
 * several ops is put down to the first. Each operand's bytes count once if it is read and once if
 * it is written; a cache, or a library's own passes, can make the true traffic differ. */
typedef struct LaunchTally {
    const char *kernel;
    Op op;
    int64_t launches, bytes;
    double seconds; /* when profiling */
} LaunchTally;

enum { MAX_TALLIES = 64 };

typedef struct LaunchTallies {
    LaunchTally rows[MAX_TALLIES];
    int count;
} LaunchTallies;

/* Totals since ops_open(). A recorded step counts when it is recorded, and not when replayed. */
typedef struct OpsCounters {
    int64_t allocations, allocated_bytes;
    int64_t layout_copies, layout_copy_bytes;
    int64_t multiply_adds; /* of GEMMs and LSTMs */
    int64_t calls[OP_COUNT];
    double seconds[OP_COUNT]; /* a CPU's, summed over streams, when profiling */
    LaunchTallies tallies;
} OpsCounters;

OpsCounters ops_counters(const Ops *ops);
