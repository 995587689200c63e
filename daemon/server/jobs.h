/* The folder of jobs, and their schedules. */
#pragma once

#include "daemon/server/server.h"

JobState *jobs_find(const Server *server, const char *name);
JobState *jobs_add(Server *server, const char *name, Error *error); /* or finds it */
void jobs_free(Server *server);

/* Queues a run, or asks for a publication, if one is due. */
void jobs_advance(JobState *job);

/* Rereads the folder, and then calls `done`, whose error is NULL on success. */
typedef void Reloaded(void *context, const Error *error);
void jobs_reload(Server *server, Reloaded *done, void *context);
