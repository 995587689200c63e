/* A run's states and stages, and its log. A job has at most one run that is queued or running and
 * may change what is served. Beside it, any number of experiments wait their turn. */
#pragma once

#include "daemon/server/server.h"

extern const char *const run_state_names[]; /* ends with NULL */

typedef enum RunKind { RUN_BY_SCHEDULE, RUN_BY_HAND, RUN_EXPERIMENT } RunKind;

/* `assignments` is a list of "key=value", or NULL. */
Run *runs_create(JobState *job, RunKind kind, const json_t *assignments, Error *error);

/* Takes over a run whose stored members are filled in, as the server's newest. */
void runs_adopt(JobState *job, Run *run);

Run *runs_find(const Server *server, int64_t id);

/* The job's oldest experiment that has not ended, which alone may go on; or NULL. */
Run *runs_first_experiment(const JobState *job);

/* The run that the job is busy with: its active one, or else that experiment; or NULL. */
Run *runs_current(const JobState *job);

bool runs_stop(Run *run, Error *error);
bool runs_resume(Run *run, Error *error);

/* If the failure may pass, sets when the run tries again. A scheduled one does so until its job is
 * next due, and any a few times. */
bool runs_retry(Run *run, const Error *why);

/* Each move must be in its table. */
void runs_enter(Run *run, RunState state);
void runs_enter_stage(Run *run, Stage stage);
void runs_end(Run *run, RunState state, const Error *why);

/* It succeeds, with its verdict and then these words as its message. */
void runs_succeed(Run *run, const char *format, ...) PRINTF_LIKE(2, 3);

void runs_log(Run *run, const char *format, ...) PRINTF_LIKE(2, 3);
void runs_free(Run *run);
