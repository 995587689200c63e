/* Takes one step of a workload on the GPU, for the emulator to count its instructions. */
#include <stdio.h>

#include "forecast/diagnose/workload.h"

static bool take_step(Ops *ops, const Workload *workload, Error *error) {
    Rig rig;
    Clock clock;
    bool ok = rig_open(&rig, ops, workload, error);
    if (ok) {
        trainer_step(rig.trainer);
        ok = trainer_read_clock(&clock, rig.trainer, error);
    }
    rig_close(&rig, ops);
    return ok;
}

int main(int argc, char **argv) {
    if (argc != 2 || !workload_exists(argv[1])) {
        fprintf(stderr, "Usage: one_step WORKLOAD, which is %s\n", workload_names());
        return ERROR_INPUT;
    }
    Error error;
    Workload workload = workload_named(argv[1]);
    workload_fill(&workload);
    Ops *ops = ops_open(&(OpsOptions){.device = "cuda", .precision = PRECISION_TF32}, &error);
    bool ok = ops && take_step(ops, &workload, &error);
    if (!ok) {
        fprintf(stderr, "%s\n", error.message);
    }
    ops_close(ops);
    workload_empty(&workload);
    return !ok;
}
