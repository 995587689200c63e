/* The ranks' transport, on MPI. No wait is for ever: each is a nonblocking call with a deadline. */
#include "ops/module.h"

#include <glib.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/date.h"
#include "base/text.h"
#include "ops/ranks.h"

#define EAGER_SECONDS 0.02 /* spent polling before the core is given up between polls */
#define ROLL_CALL_SECONDS 3.0

enum { ROLL_CALL_TAG = 1, NAP_MICROSECONDS = 200 };

typedef char Host[MPI_MAX_PROCESSOR_NAME];

typedef struct State {
    Host *hosts; /* of each rank */
    void *addend;
    size_t addend_size;
} State;

#define MPI(call, ...) check(#call, call(__VA_ARGS__), error)

static bool check(const char *call, int status, Error *error) {
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (status != MPI_SUCCESS) {
        MPI_Error_string(status, text, &length);
    }
    return status == MPI_SUCCESS || error_set(error, "%s failed: %s", call, text);
}

static bool start(Ranks *ranks, Error *error) {
    MPI_Comm local = MPI_COMM_NULL;
    Host own = "";
    State *state = g_new0(State, 1);
    ranks->state = state;
    int ignored = 0;
    bool ok =
        MPI(MPI_Init_thread, NULL, NULL, MPI_THREAD_FUNNELED, &ignored) &&
        MPI(MPI_Comm_set_errhandler, MPI_COMM_WORLD, MPI_ERRORS_RETURN) &&
        MPI(MPI_Comm_rank, MPI_COMM_WORLD, &ranks->rank) &&
        MPI(MPI_Comm_size, MPI_COMM_WORLD, &ranks->size) &&
        MPI(MPI_Comm_split_type, MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local) &&
        MPI(MPI_Comm_rank, local, &ranks->local_rank) &&
        MPI(MPI_Comm_size, local, &ranks->local_size) && MPI(MPI_Comm_free, &local) &&
        MPI(MPI_Get_processor_name, own, &ignored);
    state->hosts = g_new0(Host, ranks->size);
    return ok && MPI(MPI_Allgather, own, sizeof own, MPI_CHAR, state->hosts, sizeof own, MPI_CHAR,
                     MPI_COMM_WORLD);
}

static bool roll_is_called(void) {
    int called = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, ROLL_CALL_TAG, MPI_COMM_WORLD, &called, MPI_STATUS_IGNORE);
    return called;
}

/* Each rank that is waiting greets all the others; those that do not are the silent ones. */
static void name_silent(Ranks *ranks, Error *error) {
    Host *hosts = ((State *)ranks->state)->hosts;
    Text silent = {0};
    ranks->broken = true;
    for (int rank = 0; rank < ranks->size; rank++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Isend(NULL, 0, MPI_CHAR, rank, ROLL_CALL_TAG, MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
    }
    for (double until = clock_monotonic() + ROLL_CALL_SECONDS; clock_monotonic() < until;
         usleep(NAP_MICROSECONDS)) {
        roll_is_called(); /* which lets MPI deliver */
    }
    for (int rank = 0; rank < ranks->size; rank++) {
        int answered = 0;
        MPI_Iprobe(rank, ROLL_CALL_TAG, MPI_COMM_WORLD, &answered, MPI_STATUS_IGNORE);
        if (!answered) {
            text_printf(&silent, "%srank %d on %s", silent.length ? ", " : "", rank, hosts[rank]);
        }
    }
    error_set(error, "%s gave no answer for %s (TFT_RANK_TIMEOUT); go on with --resume",
              silent.length ? silent.data : "the network", span_format(ranks->patience).text);
    text_free(&silent);
}

/* Open MPI sums in place along a tree, whose root sends all of the data log2(ranks) times. From a
 * copy it scatters and gathers, and among 4, 8, 16... ranks none sends it more than twice. */
static bool begin_sum(MPI_Request *request, State *state, Collect what, void *data, int count,
                      Error *error) {
    bool floats = what == COLLECT_SUM_FLOATS;
    size_t size = (size_t)count * (floats ? sizeof(float) : sizeof(double));
    if (size > state->addend_size) {
        state->addend = g_realloc(state->addend, size);
        state->addend_size = size;
    }
    memcpy(state->addend, data, size);
    return MPI(MPI_Iallreduce, state->addend, data, count, floats ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM,
               MPI_COMM_WORLD, request);
}

static bool collect(Ranks *ranks, Collect what, void *data, int count, Error *error) {
    MPI_Request request = MPI_REQUEST_NULL;
    double started = clock_monotonic();
    int done = 0;
    bool ok = what == COLLECT_BROADCAST
                  ? MPI(MPI_Ibcast, data, count, MPI_BYTE, 0, MPI_COMM_WORLD, &request)
                  : begin_sum(&request, ranks->state, what, data, count, error);
    while (ok && (ok = MPI(MPI_Test, &request, &done, MPI_STATUS_IGNORE)) && !done) {
        double waited = clock_monotonic() - started;
        if (waited > ranks->patience || (waited > EAGER_SECONDS && roll_is_called())) {
            name_silent(ranks, error);
            return false;
        }
        waited > EAGER_SECONDS ? usleep(NAP_MICROSECONDS) : sched_yield();
    }
    return ok;
}

/* A rank that exits without MPI_Finalize() has its launcher end the rest. */
static void finish(Ranks *ranks, int status) {
    if (!ranks->broken && (status == ERROR_NONE || status == ERROR_STOPPED)) {
        MPI_Finalize();
    }
    State *state = ranks->state;
    g_free(state->hosts);
    g_free(state->addend);
    g_free(state);
}

static const Transport transport = {start, collect, name_silent, finish};

MODULE_EXPORT(transport);
