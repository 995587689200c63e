/* The device that a command trains on. It is opened before the job's size is known, so a GPU is
 * only a candidate until it has agreed with the CPU and, under "auto", outrun it. */
#pragma once

#include "checkpoints/safetensors.h"
#include "forecast/diagnose/attempt.h"
#include "forecast/diagnose/workload.h"

/* It points into itself, so it is never copied. */
typedef struct DeviceChoice {
    Ops *ops; /* changes if the CPU is taken instead, or another precision */
    OpsOptions options;
    bool free;    /* the CPU may yet be taken */
    bool follows; /* a checkpoint, which has fixed the device and its variant */
    bool settled;
    Attempt *attempt; /* a guard's, or else `own` */
    Attempt own;
} DeviceChoice;

/* Close it whether or not it opens. */
bool device_choice_open(DeviceChoice *choice, const OpsOptions *options, Error *error);
void device_choice_close(DeviceChoice *choice);

/* The same, on the rung of a guard's attempt; or with NULL, unguarded. */
bool device_choice_attempt(DeviceChoice *choice, const OpsOptions *options, Attempt *attempt,
                           Error *error);

/* Both take the CPU, and log "using the CPU, as REASON". Nothing may be left on the GPU. Falling
 * back is for a GPU that cannot do the job, and also goes into the report. */
bool device_choice_take_cpu(DeviceChoice *choice, const char *reason, Error *error);
bool device_choice_fall_back(DeviceChoice *choice, const char *reason, Error *error);

/* What was given up of a GPU that is there, and why; or NULL. */
const char *device_choice_fallback(const DeviceChoice *choice);

/* A run that resumes computes as it did before, if it can, so that it gives the same bytes. */
void device_choice_store(TensorFile *checkpoint, const Ops *ops);
bool device_choice_follow(DeviceChoice *choice, const TensorFile *checkpoint, Error *error);

/* The first time that it is called on a GPU: fails unless the job's steps and forecasts are the
 * CPU's, to rounding. It takes the GPU's fastest variant and then, if free to, the faster device.
 */
bool device_choice_settle(DeviceChoice *choice, const Workload *job, Error *error);
