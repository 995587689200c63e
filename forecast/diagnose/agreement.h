/* How far one device's results lie from another's. Each function raises `*worst` to the largest
 * relative L2 error that it finds; a result of zeros scores 1. */
#pragma once

#include "forecast/diagnose/workload.h"
#include "ops/op_cases.h"

typedef struct Pair {
    Ops *reference, *tested;
} Pair;

/* The errors that rounding can explain. */
typedef struct Allowance {
    const char *name;
    double op, forecast, step;
} Allowance;

extern const Allowance agreement_allowances[]; /* for each Precision */

bool agreement_of_op(double *worst, Pair pair, const OpCase *kind, CaseSize size, Error *error);

/* The loss and each weight's gradient, in a first step and in the same step replayed. These two
 * give the workload random data of their own. */
bool agreement_of_steps(double *worst, Pair pair, const Workload *workload, Error *error);
bool agreement_of_forecasts(double *worst, Pair pair, const Workload *workload, Error *error);
