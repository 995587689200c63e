/* Prints the device, and the loss and the gradient's norm of three steps. */
#include <stdio.h>

#include "forecast/diagnose/workload.h"

int main(void) {
    Error error;
    Ops *ops = ops_open(&(OpsOptions){.threads = 2}, &error);
    Workload workload = {
        .shape = {38, 2, 20, 3, 3, {0.1f, 0.5f, 0.9f}, {2, {4, 0}}, {2, {0, 3}}, {2, {5, 0}}},
        .batch = 19,
        .dropout = 0.1f};
    Rig rig;
    Clock clock;
    workload_fill(&workload);
    if (!ops || !rig_open(&rig, ops, &workload, &error)) {
        return 1;
    }
    puts(ops_info(ops)->name);
    for (int step = 0;
         step < 3 && (trainer_step(rig.trainer), trainer_read_clock(&clock, rig.trainer, &error));
         step++) {
        printf("%g %g\n", clock.loss, clock.gradient_norm);
    }
    rig_close(&rig, ops);
    workload_empty(&workload);
    ops_close(ops);
    return 0;
}
