/* Counting and timing what is launched. */
#include <assert.h>
#include <string.h>

#include "ops/cuda/lane.h"

static bool start_timing(Lane *lane) {
    return CUDA(lane, cudaEventRecord, gpu_of(lane)->started, gpu_of(lane)->stream);
}

static double stop_timing(Lane *lane) {
    const Gpu *gpu = gpu_of(lane);
    float milliseconds = 0;
    (void)CUDA(lane, cudaEventRecord, gpu->ended, gpu->stream);
    cuda_wait(lane);
    (void)CUDA(lane, cudaEventElapsedTime, &milliseconds, gpu->started, gpu->ended);
    return milliseconds / 1e3;
}

double cuda_time(Lane *lane, void (*work)(void *context), void *context) {
    start_timing(lane);
    work(context);
    return stop_timing(lane);
}

static LaunchTally *tally_of(Lane *lane, const char *kernel) {
    LaunchTallies *all = &lane->tallies;
    for (LaunchTally *row = all->rows; row < all->rows + all->count; row++) {
        if (row->op == lane->op && strcmp(row->kernel, kernel) == 0) {
            return row;
        }
    }
    assert(all->count < MAX_TALLIES);
    all->rows[all->count] = (LaunchTally){.kernel = kernel, .op = lane->op};
    return &all->rows[all->count++];
}

bool tally_begin(Lane *lane) {
    return LIVE(lane) && !lane->counting_only && (!gpu_of(lane)->profiling || start_timing(lane));
}

void tally_end(Lane *lane, const char *kernel, int64_t bytes) {
    LaunchTally *tally = tally_of(lane, kernel);
    tally->launches++;
    tally->bytes += bytes;
    if (gpu_of(lane)->profiling && !lane->counting_only) {
        tally->seconds += stop_timing(lane);
    }
}
