/* The one way that kernels are launched, and what they all share.
 *
 * A kernel is a struct of arguments, with a `name` and a `run(block)`. One launch can run many of
 * them, each on its own range of blocks. They travel in the launch's parameters, which a graph
 * keeps. The block is fixed and the grid grows along x alone, so no shape meets a limit. */
#pragma once

#include <cuda_runtime.h>

#include "ops/cuda/queue.h"

constexpr int BLOCK = 256;
constexpr int WARP = 32;
constexpr int WARPS = BLOCK / WARP;
constexpr int64_t FLOAT = sizeof(float);

#define DEVICE __device__ __forceinline__
#define KERNEL(text) static constexpr const char *name = text

template <class Kernel, int CAPACITY> struct Grid {
    int count;
    unsigned ends[CAPACITY]; /* of each kernel's blocks */
    Kernel kernels[CAPACITY];
};

template <class Kernel, int CAPACITY>
static __global__ void __launch_bounds__(BLOCK)
    run_grid(const __grid_constant__ Grid<Kernel, CAPACITY> grid) {
    unsigned low = 0;
    for (unsigned high = grid.count - 1; low < high;) {
        unsigned middle = (low + high) / 2;
        if (blockIdx.x < grid.ends[middle]) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    grid.kernels[low].run(blockIdx.x - (low > 0 ? grid.ends[low - 1] : 0));
}

template <class Kernel> struct Work {
    Kernel kernel;
    int64_t blocks, bytes;
};

/* How many kernels fit in so many bytes of parameters. */
template <class Kernel> constexpr int capacity_of(size_t bytes) {
    return (int)(bytes / (sizeof(Kernel) + sizeof(unsigned)));
}

/* `work_at(i)` gives each Work, of which those without blocks are left out. */
template <class Kernel, int CAPACITY, class WorkAt>
static void launch_in_grids(Stream *stream, int count, WorkAt work_at) {
    for (int next = 0; next < count;) {
        Grid<Kernel, CAPACITY> grid = {};
        int64_t blocks = 0;
        int64_t bytes = 0;
        for (; next < count && grid.count < CAPACITY; next++) {
            const Work<Kernel> work = work_at(next);
            if (work.blocks > 0) {
                blocks += work.blocks;
                bytes += work.bytes;
                grid.ends[grid.count] = (unsigned)blocks;
                grid.kernels[grid.count++] = work.kernel;
            }
        }
        cudaLaunchConfig_t config = {};
        config.gridDim = dim3((unsigned)blocks);
        config.blockDim = dim3(BLOCK);
        config.stream = gpu_of(stream)->native;
        if (blocks > 0) {
            LAUNCH(stream, Kernel::name, bytes,
                   CHECKED(check_kernel, stream, Kernel::name,
                           cudaLaunchKernelEx(&config, run_grid<Kernel, CAPACITY>, grid)));
        }
    }
}

/* Parameters may have 32,764 bytes, but all of them are copied, so few kernels get a small grid. */
template <class Kernel, class WorkAt>
static void launch(Stream *stream, int count, WorkAt work_at) {
    constexpr int FEW = capacity_of<Kernel>(2000);
    if (count <= FEW) {
        launch_in_grids<Kernel, FEW>(stream, count, work_at);
    } else {
        launch_in_grids<Kernel, capacity_of<Kernel>(32700)>(stream, count, work_at);
    }
}

template <class Kernel>
static void launcher_of(Stream *stream, const void *const *work, int count) {
    launch<Kernel>(stream, count,
                   [=](int i) { return *static_cast<const Work<Kernel> *>(work[i]); });
}

/* `bytes` is what the kernel reads and writes: see LaunchTally. */
template <class Kernel>
static void submit(Stream *stream, const Kernel &kernel, int64_t blocks, int64_t bytes) {
    const Work<Kernel> work = {kernel, blocks, bytes};
    queue_submit(stream, launcher_of<Kernel>, &work, sizeof work);
}

static inline int64_t blocks_for_threads(int64_t threads) {
    return CEIL_DIV(threads, BLOCK);
}

/* Declares this thread's number, and ends it if that is past the last. */
#define EACH_THREAD(name, count)                                                                   \
    const int64_t name = block * BLOCK + threadIdx.x;                                              \
    if (name >= (count))                                                                           \
    return

/* The sum over the block's threads, all of which must call it, once. */
static DEVICE float block_sum(float x) {
    __shared__ float terms[WARPS];
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        x += __shfl_xor_sync(~0u, x, distance);
    }
    if (threadIdx.x % WARP == 0) {
        terms[threadIdx.x / WARP] = x;
    }
    __syncthreads();
    float sum = 0;
    for (int warp = 0; warp < WARPS; warp++) {
        sum += terms[warp];
    }
    return sum;
}

/* sums.cu. As late work, out[c] += the sum over p of partial[p * stride + c]. */
void add_parts_late(Stream *stream, float *out, const float *partial, int64_t width, int64_t stride,
                    int64_t parts);
