/* Trying a GPU on a job's own shape and batch, with random data, before it is trusted with the job.
 * `options` are those that the GPU was opened with. */
#pragma once

#include "forecast/diagnose/workload.h"

/* Fails unless the libraries' ops, a first step, the same step replayed from a graph, and a batch
 * of forecasts are the CPU's, to the rounding of the GPU's precision. */
bool trial_check(Ops *gpu, const OpsOptions *options, const Workload *job, Error *error);

/* Seconds for one step. */
bool trial_time(double *seconds, Ops *ops, const Workload *job, Error *error);
bool trial_time_cpu(double *seconds, const OpsOptions *options, const Workload *job, Error *error);

/* Devices and variants round differently, so a near tie must not go one way tonight and the other
 * way tomorrow. */
bool trial_is_clear_gain(double seconds, double before);

/* Leaves the GPU in its fastest variant, checked. `*seconds` is the time of the one that it is in,
 * before and after. */
bool trial_tune(double *seconds, Ops *gpu, const OpsOptions *options, const Workload *job,
                Error *error);
