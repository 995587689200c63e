/* The processes that a launcher such as mpirun or srun started together. Every function takes NULL
 * for a process that is alone, and all ranks must call the same ones in the same order. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef enum Collect { COLLECT_SUM_FLOATS, COLLECT_SUM_DOUBLES, COLLECT_BROADCAST } Collect;

typedef struct Ranks Ranks;

/* What ops/mpi/ provides. */
typedef struct Transport {
    bool (*start)(Ranks *ranks, Error *error);
    bool (*collect)(Ranks *ranks, Collect what, void *data, int count, Error *error); /* in place */
    void (*name_silent)(Ranks *ranks, Error *error);
    void (*finish)(Ranks *ranks, int status);
} Transport;

struct Ranks {
    const Transport *transport;
    int rank, size;
    int local_rank; /* among those on this machine */
    int local_size;
    double patience; /* seconds to wait for the others */
    bool broken;
    void *state;
};

/* Sets `*joined` if a launcher started several processes. It fails rather than let them each work
 * alone. */
bool ranks_join(Ranks *ranks, bool *joined, Error *error);

/* `status` is this rank's exit status; one that is a failure ends the others too. */
void ranks_leave(Ranks *ranks, int status);

static inline bool ranks_leads(const Ranks *ranks) {
    return !ranks || ranks->rank == 0;
}

/* This rank's share of `count` things starts here, and ends where rank + 1's starts. */
static inline int64_t ranks_share(const Ranks *ranks, int64_t count, int next) {
    return ranks ? count * (ranks->rank + next) / ranks->size : count * next;
}

bool ranks_sum_floats(Ranks *ranks, float *x, int64_t count, Error *error);
bool ranks_sum(Ranks *ranks, double *x, int64_t count, Error *error);
bool ranks_broadcast(Ranks *ranks, void *bytes, size_t size, Error *error);

/* Waits for every rank, however long they take. */
bool ranks_meet(Ranks *ranks, Error *error);

/* Fails, naming a rank whose `value` is not rank 0's. */
bool ranks_agree(Ranks *ranks, uint64_t value, const char *what, Error *error);

/* After waiting in vain: fails, naming the ranks that are silent. */
bool ranks_give_up(Ranks *ranks, Error *error);
