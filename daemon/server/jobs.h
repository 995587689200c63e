/* The folder of jobs, and their schedules. */
#pragma once

#include "daemon/server/server.h"

/* How often a job with forecast_every "bar" looks at its database. */
#define BAR_LOOK_SECONDS 0.025

JobState *jobs_find(const Server *server, const char *name);
JobState *jobs_add(Server *server, const char *name); /* or finds it */
void jobs_free(Server *server);

/* Whether two jobs' documents differ in any of the keys, which end with NULL. */
bool jobs_differ(const json_t *a, const json_t *b, const char *const *keys);

/* Queues a run, or asks for a publication, if one is due. */
void jobs_advance(JobState *job);

/* Rereads the folder, and then calls `done`. */
void jobs_reload(Server *server, TaskDone *done, void *context);
