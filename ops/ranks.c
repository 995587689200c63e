#include "ops/ranks.h"

#include <math.h>
#include <stdlib.h>

#include "base/date.h"
#include "base/macros.h"
#include "base/text.h"
#include "ops/module.h"

#define DEFAULT_PATIENCE 120

static int64_t launched_size(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                            "SLURM_STEP_NUM_TASKS"};
    int64_t size = 1;
    for (int i = 0; i < COUNT_OF(variables); i++) {
        if (getenv(variables[i]) && text_to_integer(&size, getenv(variables[i]))) {
            return size;
        }
    }
    return 1;
}

bool ranks_join(Ranks *ranks, bool *joined, Error *error) {
    const char *patience = getenv("TFT_RANK_TIMEOUT");
    int size = (int)launched_size();
    *ranks = (Ranks){.patience = DEFAULT_PATIENCE};
    *joined = false;
    if (size < 2) {
        return true;
    }
    if (patience && !span_parse(&ranks->patience, patience)) {
        return error_input(error, "TFT_RANK_TIMEOUT must be a span such as 2m, not \"%s\"",
                           patience);
    }
    ranks->transport = module_load("mpi", "TFT_MPI_MODULE", sizeof(Transport), error);
    if (!ranks->transport) {
        return error_prefix(
            error, "a launcher started %d ranks, which without MPI would each do all the work",
            size);
    }
    *joined = ranks->transport->start(ranks, error);
    return *joined &&
           (ranks->size == size ||
            error_set(error,
                      "the launcher started %d ranks but MPI sees %d; with srun, add --mpi=pmix",
                      size, ranks->size));
}

void ranks_leave(Ranks *ranks, int status) {
    if (ranks) {
        ranks->transport->finish(ranks, status);
    }
}

static bool collect(Ranks *ranks, Collect what, void *data, int64_t count, Error *error) {
    return !ranks || ranks->transport->collect(ranks, what, data, (int)count, error);
}

bool ranks_sum_floats(Ranks *ranks, float *x, int64_t count, Error *error) {
    return collect(ranks, COLLECT_SUM_FLOATS, x, count, error);
}

bool ranks_sum(Ranks *ranks, double *x, int64_t count, Error *error) {
    return collect(ranks, COLLECT_SUM_DOUBLES, x, count, error);
}

bool ranks_broadcast(Ranks *ranks, void *bytes, size_t size, Error *error) {
    return collect(ranks, COLLECT_BROADCAST, bytes, (int64_t)size, error);
}

bool ranks_meet(Ranks *ranks, Error *error) {
    if (!ranks) {
        return true;
    }
    double patience = ranks->patience;
    ranks->patience = INFINITY;
    bool ok = ranks_sum(ranks, &(double){0}, 1, error);
    ranks->patience = patience;
    return ok;
}

bool ranks_agree(Ranks *ranks, uint64_t value, const char *what, Error *error) {
    uint64_t first = value;
    return ranks_broadcast(ranks, &first, sizeof first, error) &&
           (first == value ||
            error_input(error, "its %s is not rank 0's; give every rank the same", what));
}

bool ranks_give_up(Ranks *ranks, Error *error) {
    ranks->transport->name_silent(ranks, error);
    return false;
}
