/* The daemon's answers, for a terminal. */
#pragma once

#include "base/json.h"

typedef bool View(const json_t *answer, Error *error);

View view_status, view_jobs, view_job, view_runs, view_run, view_models, view_gpus, view_checks,
    view_receipt;
