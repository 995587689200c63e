/* The CPU back end's memory, and its choice of instruction set. */
#include "ops/cpu/cpu.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/system.h"

enum { CACHE_LINE = 64 };

typedef struct Variant {
    const char *name;
    const Kernels *kernels;
    bool runs;
} Variant;

extern const Kernels kernels_avx512, kernels_avx2, kernels_sse2, kernels_neon;

static bool choose_variant(Variant *chosen, const OpsOptions *options, Error *error) {
#ifdef __aarch64__
    const Variant variants[] = {{"neon", &kernels_neon, true}};
#else
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    const Variant variants[] = {
        {"avx512", &kernels_avx512, avx512},
        {"avx2", &kernels_avx2, avx2},
        {"sse2", &kernels_sse2, true},
    };
#endif
    const char *wanted = options->plain ? variants[COUNT_OF(variants) - 1].name : getenv("TFT_CPU");
    for (int i = 0; i < COUNT_OF(variants); i++) {
        if (variants[i].runs && (!wanted || !*wanted || strcmp(wanted, variants[i].name) == 0)) {
            *chosen = variants[i];
            return true;
        }
    }
    return error_input(error, "this processor cannot run TFT_CPU=%s; unset it", wanted);
}

/* Linux lends the matrix tiles to a process that asks, and refuses on a processor without them. */
static const Multiplier *bfloat16_multiplier(const Variant *variant) {
#ifdef __x86_64__
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    if (variant->kernels == &kernels_avx512 && __builtin_cpu_supports("avx512bf16")) {
        bool has_tiles = syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
        return has_tiles ? &amx_multiplier : &dot_multiplier;
    }
#endif
    (void)variant;
    return NULL;
}

/* Ranks that the launcher did not bind to cores of their own share the machine's. */
static int default_threads(const Ranks *ranks) {
    double machine = fmin((double)sysconf(_SC_NPROCESSORS_ONLN), system_quota());
    int share = ranks ? (int)machine / ranks->local_size : INT32_MAX;
    int cores = system_cores();
    return CLAMP(share, 1, cores);
}

static void *open_stream(const OpsOptions *options, DeviceInfo *info, Error *error) {
    Variant variant;
    if (!choose_variant(&variant, options, error)) {
        return NULL;
    }
    CpuStream *cpu = g_aligned_alloc(1, sizeof *cpu, CACHE_LINE);
    cpu->bfloat16 = options->precision == PRECISION_BF16 ? bfloat16_multiplier(&variant) : NULL;
    *info = (DeviceInfo){.device = DEVICE_CPU,
                         .precision = cpu->bfloat16 ? PRECISION_BF16 : PRECISION_FP32,
                         .streams = options->threads > 0 ? options->threads
                                                         : default_threads(options->ranks),
                         .memory = system_memory_limit()};
    snprintf(info->name, sizeof info->name, "cpu (%s, %s%d thread%s)", variant.name,
             cpu->bfloat16 ? "bf16, " : "", info->streams, info->streams == 1 ? "" : "s");
    return cpu;
}

/* Large blocks are mapped: they come zeroed, cost nothing until touched, and can have huge pages.
 */
enum { MAPPED_BYTES = 1 << 20 };

static void *allocate(Stream *stream, size_t bytes) {
    if (bytes < MAPPED_BYTES) {
        return g_aligned_alloc0(1, bytes, CACHE_LINE);
    }
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        error_set(&stream->error, "out of memory asking for %.1f MB", (double)bytes / 1e6);
        return NULL;
    }
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void release(Stream *stream, void *memory, size_t bytes) {
    (void)stream;
    if (bytes >= MAPPED_BYTES) {
        munmap(memory, bytes);
    } else {
        g_aligned_free(memory);
    }
}

static void transfer(Stream *stream, void *to, const void *from, size_t bytes) {
    (void)stream;
    memmove(to, from, bytes);
}

/* An LSTM step is a GEMM with a row for each window, which needs about this many to be efficient.
 * More would only push the shard's activations out of the cache. */
static int64_t shard_windows(int64_t steps, int64_t width) {
    return steps * width > 32768 ? 8 : steps * width > 1024 ? 16 : 32;
}

static int64_t block_rows(int64_t width) {
    return MAX(512, 16384 / width);
}

bool cpu_backend(Backend *backend, const OpsOptions *options, Error *error) {
    Variant variant;
    if (!choose_variant(&variant, options, error)) {
        return false;
    }
    *backend = (Backend){
        .kernels = variant.kernels,
        .open_stream = open_stream,
        .close_stream = g_aligned_free,
        .allocate = allocate,
        .release = release,
        .upload = transfer,
        .download = transfer,
        .shard_windows = shard_windows,
        .block_rows = block_rows,
    };
    return true;
}
