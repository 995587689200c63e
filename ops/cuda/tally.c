/* Counting and timing what is launched. */
#include <assert.h>
#include <string.h>

#include "ops/cuda/gpu.h"

static bool start_timing(Stream *stream) {
    return CUDA(stream, cudaEventRecord, gpu_of(stream)->started, gpu_of(stream)->native);
}

static double stop_timing(Stream *stream) {
    const Gpu *gpu = gpu_of(stream);
    float milliseconds = 0;
    (void)CUDA(stream, cudaEventRecord, gpu->ended, gpu->native);
    (void)CUDA(stream, cudaStreamSynchronize, gpu->native);
    (void)CUDA(stream, cudaEventElapsedTime, &milliseconds, gpu->started, gpu->ended);
    return milliseconds / 1e3;
}

double cuda_time(Stream *stream, void (*work)(void *context), void *context) {
    start_timing(stream);
    work(context);
    return stop_timing(stream);
}

static LaunchTally *tally_of(Stream *stream, const char *kernel) {
    LaunchTallies *all = &stream->tallies;
    for (LaunchTally *row = all->rows; row < all->rows + all->count; row++) {
        if (row->op == stream->op && strcmp(row->kernel, kernel) == 0) {
            return row;
        }
    }
    assert(all->count < MAX_TALLIES);
    all->rows[all->count] = (LaunchTally){.kernel = kernel, .op = stream->op};
    return &all->rows[all->count++];
}

bool tally_begin(Stream *stream) {
    return LIVE(stream) && !stream->counting_only &&
           (!gpu_of(stream)->profiling || start_timing(stream));
}

void tally_end(Stream *stream, const char *kernel, int64_t bytes) {
    LaunchTally *tally = tally_of(stream, kernel);
    tally->launches++;
    tally->bytes += bytes;
    if (gpu_of(stream)->profiling && !stream->counting_only) {
        tally->seconds += stop_timing(stream);
    }
}
