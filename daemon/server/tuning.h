/* What a client may change in a job for one run. No request can name a path, a query or a command.
 */
#pragma once

#include "config/job.h"

/* The job's document with each "key=value" of the list applied, or NULL. `changes` gets those keys,
 * with their values. Any run may change the tuning keys, and an experiment what is forecast too. */
json_t *tuning_apply(json_t *changes, const Job *job, const json_t *assignments, bool is_experiment,
                     Error *error);
