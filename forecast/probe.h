/* A look at a job's data, from which tftd decides whether to wait, to train or to skip. */
#pragma once

#include "config/job.h"

/* A "fingerprint" of the job and its data, the time of each active symbol's "last" bar, and how
 * many of them are "overdue" for the next. */
json_t *probe(const Job *job, Error *error);
