/* Under "auto", a GPU is never worse than none. A command that may use one runs in a child process.
 * If the GPU fails, aborts or hangs, the command is run again on a lower rung, and in the end on
 * the CPU, where a training goes on from its checkpoint. */
#pragma once

#include <signal.h>

#include "forecast/diagnose/device_choice.h"

/* All of a command that needs the device, and the printing of its result: nothing else that it
 * leaves in memory comes back. */
typedef bool DeviceWork(DeviceChoice *device, void *context, Error *error);

/* Opens the device, does the work, and closes it. `stop` is as in child_run(), whose rules hold. */
bool guard_run(const OpsOptions *options, DeviceWork *work, void *context,
               const volatile sig_atomic_t *stop, Error *error);
