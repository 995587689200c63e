/* Work on its way to the stream. It is both C and C++.
 *
 * A launch costs microseconds whatever it does, and most of a step's work is smaller than that. So
 * work that is submitted inside a fork waits for the outermost join. It has a level: one more than
 * that of the work before it in its branch, or than the highest in a fork that was just joined.
 * Levels run in order, and all work of one level that has the same launcher is given to it at once.
 * Late work runs after that. Outside a fork, work is launched as it comes. */
#pragma once

#include "ops/cuda/gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Room for partial sums, which is how sums stay in a fixed order without atomics. */
#define SCRATCH_FLOATS ((int64_t)1 << 25)

/* Launches `count` pieces of work, none of which depends on another. */
typedef void Launcher(Stream *stream, const void *const *work, int count);

Queue *queue_create(void);
void queue_destroy(Queue *queue);

void queue_fork(Stream *stream);
void queue_branch(Stream *stream);
void queue_join(Stream *stream);

/* Both copy `work`. Late work adds to out[0...count-1], and takes its turn with other late work
 * that does. */
void queue_submit(Stream *stream, Launcher *launcher, const void *work, size_t size);
void queue_submit_late(Stream *stream, Launcher *launcher, const void *work, size_t size,
                       const float *out, int64_t count);

/* Device memory for the work that one op is about to submit; an op asks once. NULL on failure. */
float *queue_scratch(Stream *stream, int64_t floats);

#ifdef __cplusplus
}
#endif
