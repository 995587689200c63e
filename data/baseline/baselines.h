/* The table of baselines. Each row is the Baseline `baseline_ID` in the file ID.c. */
#pragma once

#include "data/baseline/baseline.h"

#define BASELINES(X) X(ewma) X(har) X(har_changes) X(har_realized)

#define DECLARE_BASELINE(id) extern const Baseline baseline_##id;
BASELINES(DECLARE_BASELINE)

const Baseline *baseline_with_id(const char *id); /* or NULL */
