/* Ends the process if a call that waits on another rank never returns. */
#include <glib.h>
#include <math.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "ops/cuda/gpu.h"

/* The watchdog lets the deadline that can name the silent rank come first. */
enum { WATCHDOG_GRACE_SECONDS = 10 };

struct Watchdog {
    timer_t timer;
    time_t seconds;
};

static void end_process(union sigval rank) {
    log_error("rank %d: NCCL gave no answer (TFT_RANK_TIMEOUT); go on with --resume",
              rank.sival_int);
    _exit(ERROR_FAILED);
}

bool cuda_watchdog_open(Gpu *gpu, const Ranks *ranks, Error *error) {
    Watchdog *w = g_new0(Watchdog, 1);
    struct sigevent alarm = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = end_process,
                             .sigev_value.sival_int = ranks->rank};
    if (timer_create(CLOCK_MONOTONIC, &alarm, &w->timer) != 0) {
        g_free(w);
        return error_errno(error, ERROR_FAILED, "cannot make a timer");
    }
    w->seconds = (time_t)fmin(ranks->patience, 1e9) + WATCHDOG_GRACE_SECONDS;
    gpu->watchdog = w;
    return true;
}

void cuda_watchdog_close(Gpu *gpu) {
    timer_delete(gpu->watchdog->timer);
    g_free(gpu->watchdog);
    gpu->watchdog = NULL;
}

void cuda_watch(const Gpu *gpu, bool on) {
    const Watchdog *w = gpu->watchdog;
    if (w) {
        struct itimerspec deadline = {.it_value.tv_sec = on ? w->seconds : 0};
        timer_settime(w->timer, 0, &deadline, NULL);
    }
}
