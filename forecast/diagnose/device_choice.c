#include "forecast/diagnose/device_choice.h"

#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "forecast/diagnose/selftest.h"

/* The two devices round differently, so a near tie must not go one way tonight and the other way
 * tomorrow. It goes to the CPU. */
#define LEAST_GAIN 1.1

bool device_choice_open(DeviceChoice *choice, const OpsOptions *options, Error *error) {
    *choice = (DeviceChoice){.ops = ops_open(options, error), .options = *options};
    if (!choice->ops) {
        return false;
    }
    choice->settled = ops_info(choice->ops)->device == DEVICE_CPU;
    choice->free = !choice->settled && strcmp(options->device, "auto") == 0;
    if (choice->free && options->ranks) {
        log_info("using a GPU for each rank, as ranks are not timed against the CPU");
        choice->free = false;
    }
    return true;
}

void device_choice_close(DeviceChoice *choice) {
    ops_close(choice->ops);
    *choice = (DeviceChoice){0};
}

bool device_choice_take_cpu(DeviceChoice *choice, const char *reason, Error *error) {
    OpsOptions options = choice->options;
    options.device = "cpu";
    log_info("using the CPU, as %s", reason);
    device_choice_close(choice);
    return device_choice_open(choice, &options, error);
}

static bool take_faster(DeviceChoice *choice, StepTimes times, Error *error) {
    const char *gpu = ops_info(choice->ops)->name;
    char reason[256];
    snprintf(reason, sizeof reason, "a step of this job takes %.3g ms on %s and %.3g ms on the CPU",
             times.gpu * 1e3, gpu, times.cpu * 1e3);
    if (times.gpu * LEAST_GAIN > times.cpu) {
        return device_choice_take_cpu(choice, reason, error);
    }
    log_info("using the GPU, as %s", reason);
    return true;
}

bool device_choice_settle(DeviceChoice *choice, const Workload *job, Error *error) {
    if (choice->settled) {
        return true;
    }
    StepTimes times = {0};
    if (!selftest_before_training(choice->free ? &times : NULL, choice->ops, &choice->options, job,
                                  error) ||
        (choice->free && !take_faster(choice, times, error))) {
        return false;
    }
    choice->settled = true;
    choice->free = false;
    return true;
}
