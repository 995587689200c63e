/* The speed of the real training step, and of prediction. */
#pragma once

#include "base/json.h"
#include "forecast/diagnose/device_choice.h"

/* In place of a number of seconds: a few, or on an emulated device none. */
#define BENCH_DEFAULT_SECONDS (-1.0)

/* Counts what a step asks of the device, times steps for about `seconds`, and returns the figures.
 * With 0 seconds nothing is timed, and a GPU runs nothing. */
json_t *bench_run(DeviceChoice *device, const Workload *workload, double seconds, Error *error);
