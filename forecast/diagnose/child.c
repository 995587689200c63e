#include "forecast/diagnose/child.h"

#include <glib.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/date.h"

#define DEFAULT_PATIENCE 30.0
#define DYING_SECONDS 5.0 /* a process that is stuck inside the driver may not die at all */

/* Time is counted in looks at the child, so that none passes while both are suspended. */
#define LOOK_SECONDS 0.01

typedef struct Shared {
    Pulse pulse;
    bool returned, succeeded;
    Error error;
} Shared;

void *child_share(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        g_error("out of memory");
    }
    return memory;
}

void child_unshare(void *memory, size_t size) {
    munmap(memory, size);
}

/* It skips the handlers that exit() would run, in which a broken driver could hang. */
static _Noreturn void be_child(Shared *shared, pid_t parent, ChildWork *work, void *context) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent) {
        shared->succeeded = work(context, &shared->pulse, &shared->error);
        fflush(NULL);
        shared->returned = true;
    }
    _exit(0);
}

static bool has_ended(int *status, pid_t child) {
    g_usleep((gulong)(LOOK_SECONDS * G_USEC_PER_SEC));
    return waitpid(child, status, WNOHANG) != 0;
}

static void kill_child(pid_t child) {
    int status = 0;
    kill(child, SIGKILL);
    for (int looks = 0; looks * LOOK_SECONDS < DYING_SECONDS; looks++) {
        if (has_ended(&status, child)) {
            return;
        }
    }
}

/* False if the child hangs. */
static bool wait_for(int *status, pid_t child, const Pulse *pulse,
                     const volatile sig_atomic_t *stop, double patience) {
    unsigned beats = 0;
    double silence = 0;
    while (!has_ended(status, child)) {
        if (stop && *stop) {
            kill(child, SIGTERM);
            stop = NULL;
        }
        silence += LOOK_SECONDS;
        if (pulse->open_calls == 0 || pulse->beats != beats) {
            beats = pulse->beats;
            silence = 0;
        }
        if (silence > patience) {
            return false;
        }
    }
    return true;
}

static ChildEnd see_out(pid_t child, const Shared *shared, const volatile sig_atomic_t *stop,
                        double patience, Error *error) {
    int status = 0;
    if (!wait_for(&status, child, &shared->pulse, stop, patience)) {
        kill_child(child);
        error_write(error, ERROR_FAILED, "the GPU gave no answer for %g seconds (TFT_CUDA_TIMEOUT)",
                    patience);
        return CHILD_HUNG;
    }
    if (shared->returned) {
        *error = shared->error;
        return shared->succeeded ? CHILD_SUCCEEDED : CHILD_FAILED;
    }
    if (WIFSIGNALED(status)) {
        error_write(error, ERROR_FAILED, "the process ended on signal %d (%s)", WTERMSIG(status),
                    g_strsignal(WTERMSIG(status)));
    } else {
        error_write(error, ERROR_FAILED, "the process ended with status %d", WEXITSTATUS(status));
    }
    return CHILD_DIED;
}

ChildEnd child_run(ChildWork *work, void *context, const volatile sig_atomic_t *stop,
                   Error *error) {
    const char *setting = getenv("TFT_CUDA_TIMEOUT");
    double patience = DEFAULT_PATIENCE;
    if (setting && !span_parse(&patience, setting)) {
        error_write(error, ERROR_INPUT, "TFT_CUDA_TIMEOUT must be a span such as 2m, not \"%s\"",
                    setting);
        return CHILD_FAILED;
    }
    Shared *shared = child_share(sizeof *shared);
    ChildEnd end = CHILD_DIED;
    pid_t parent = getpid();
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        be_child(shared, parent, work, context);
    }
    if (child < 0) {
        error_write_errno(error, ERROR_FAILED, "cannot start a process");
    } else {
        end = see_out(child, shared, stop, patience, error);
    }
    child_unshare(shared, sizeof *shared);
    return end;
}
