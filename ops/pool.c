#include "ops/pool.h"

#include <errno.h>
#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "base/date.h"
#include "base/macros.h"

/* A step's phases follow each other within microseconds, and waking a sleeping core takes tens of
 * them. So a thread stays awake this long, offering its core to any other process meanwhile. */
#define LINGER_SECONDS 200e-6

typedef struct Helper {
    Pool *pool;
    pthread_t thread;
    sem_t start;
} Helper;

struct Pool {
    Helper *helpers;
    int helper_count;
    sem_t finished;
    PoolTask *task; /* NULL tells the helpers to end */
    void *context;
    int count;
    atomic_int next;
};

#ifdef __aarch64__
#define FLUSH_DENORMALS (1u << 24)

static uint64_t float_mode(void) {
    uint64_t mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void set_float_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
#define FLUSH_DENORMALS 0x8040u

static uint64_t float_mode(void) {
    return __builtin_ia32_stmxcsr();
}

static void set_float_mode(uint64_t mode) {
    __builtin_ia32_ldmxcsr((unsigned)mode);
}
#endif

static void await(sem_t *semaphore) {
    for (double until = clock_monotonic() + LINGER_SECONDS; clock_monotonic() < until;) {
        if (sem_trywait(semaphore) == 0) {
            return;
        }
        sched_yield();
    }
    while (sem_wait(semaphore) != 0 && errno == EINTR) {
    }
}

/* A thread starts with the task of its own number, whose memory is likely still in its cache. */
static void work(Pool *pool, int thread) {
    uint64_t mode = float_mode();
    set_float_mode(mode | FLUSH_DENORMALS);
    for (int index = thread; index < pool->count; index = atomic_fetch_add(&pool->next, 1)) {
        pool->task(pool->context, thread, index);
    }
    set_float_mode(mode);
}

static void *help(void *argument) {
    Helper *helper = argument;
    Pool *pool = helper->pool;
    for (await(&helper->start); pool->task; await(&helper->start)) {
        work(pool, (int)(helper - pool->helpers) + 1);
        sem_post(&pool->finished);
    }
    return NULL;
}

/* Helpers block every signal, which leaves them all to the main thread. */
static int start_helper(Helper *helper) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    sem_init(&helper->start, 0, 0);
    int failure = pthread_create(&helper->thread, NULL, help, helper);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return failure;
}

Pool *pool_create(int threads, Error *error) {
    Pool *pool = g_new0(Pool, 1);
    pool->helpers = g_new0(Helper, threads - 1);
    sem_init(&pool->finished, 0, 0);
    for (; pool->helper_count < threads - 1; pool->helper_count++) {
        pool->helpers[pool->helper_count].pool = pool;
        int failure = start_helper(&pool->helpers[pool->helper_count]);
        if (failure) {
            error_set(error, "cannot start %d threads (%s); lower --threads", threads,
                      strerror(failure));
            pool_destroy(pool);
            return NULL;
        }
    }
    return pool;
}

void pool_destroy(Pool *pool) {
    if (!pool) {
        return;
    }
    pool->task = NULL;
    for (int i = 0; i < pool->helper_count; i++) {
        sem_post(&pool->helpers[i].start);
        pthread_join(pool->helpers[i].thread, NULL);
        sem_destroy(&pool->helpers[i].start);
    }
    sem_destroy(&pool->finished);
    g_free(pool->helpers);
    g_free(pool);
}

void pool_run(Pool *pool, int count, PoolTask *task, void *context) {
    int helpers = CLAMP(count - 1, 0, pool->helper_count);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    atomic_store(&pool->next, helpers + 1);
    for (int i = 0; i < helpers; i++) {
        sem_post(&pool->helpers[i].start);
    }
    work(pool, 0);
    for (int i = 0; i < helpers; i++) {
        await(&pool->finished);
    }
}
