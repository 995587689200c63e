/* A whole run: from a job to a model and its report, in a folder. */
#pragma once

#include "config/job.h"
#include "forecast/diagnose/device_choice.h"
#include "forecast/train/request.h"

/* Returns the report, or JSON's null on a rank that does not lead. When stopped it writes a
 * checkpoint and fails with ERROR_STOPPED. */
json_t *train(DeviceChoice *device, const Job *job, const TrainRequest *request, Error *error);

/* Does all that training does before its first step, and returns what it found. */
json_t *train_check(DeviceChoice *device, const Job *job, Time as_of, Error *error);

/* Times the job's own training step: see forecast/diagnose/bench.h. */
json_t *train_bench(DeviceChoice *device, const Job *job, const char *name, double seconds,
                    Error *error);
