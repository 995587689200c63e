/* The device that a command trains on. It is opened before the job's size is known, so a GPU is
 * only a candidate until it has agreed with the CPU and, under "auto", outrun it. */
#pragma once

#include "forecast/diagnose/workload.h"

typedef struct DeviceChoice {
    Ops *ops; /* changes if the CPU is taken instead */
    OpsOptions options;
    bool free; /* the CPU may yet be taken */
    bool settled;
} DeviceChoice;

/* Close it whether or not it opens. */
bool device_choice_open(DeviceChoice *choice, const OpsOptions *options, Error *error);
void device_choice_close(DeviceChoice *choice);

/* Takes the CPU, and logs "using the CPU, as REASON". Nothing may be left on the GPU. */
bool device_choice_take_cpu(DeviceChoice *choice, const char *reason, Error *error);

/* The first time that it is called on a GPU: fails unless steps of this shape and batch, in the
 * device's own precision, give the CPU's gradients; then, if free to, takes the faster device. */
bool device_choice_settle(DeviceChoice *choice, const Workload *job, Error *error);
