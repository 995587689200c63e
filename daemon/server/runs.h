/* A run's states, and its log. A job has at most one run that is queued or running. */
#pragma once

#include "daemon/server/server.h"

extern const char *const run_state_names[]; /* ends with NULL */

/* `assignments` is a list of "key=value", or NULL. */
Run *runs_create(JobState *job, const json_t *assignments, bool scheduled, Error *error);
Run *runs_find(const Server *server, int64_t id);
bool runs_stop(Run *run, Error *error);
bool runs_resume(Run *run, Error *error);

/* If the failure may pass, sets when the run tries again. A scheduled one does so until its job is
 * next due, and any a few times. */
bool runs_retry(Run *run, const Error *why);

void runs_enter(Run *run, RunState state);
void runs_end(Run *run, RunState state, const Error *why);
void runs_log(Run *run, const char *format, ...) PRINTF_LIKE(2, 3);
void runs_free(Run *run);
