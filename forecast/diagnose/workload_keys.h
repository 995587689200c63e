/* --set on a named workload. */
#pragma once

#include "config/job.h"
#include "forecast/diagnose/workload.h"

/* Applies each "key=value" of a job that bears on the step, and refuses any other. `job` is left
 * with the workload's keys, the device's among them; free it whether or not this succeeds. */
bool workload_set(Workload *workload, Job *job, const char *const *assignments, int count,
                  Error *error);
