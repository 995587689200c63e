/* The daemon's state as docs/openapi.json gives it. Times are seconds since 1970, or null. */
#pragma once

#include "daemon/server/server.h"

json_t *describe_run(const Run *run, bool in_full);
json_t *describe_check(const JobState *job);
json_t *describe_job(const JobState *job);
json_t *describe_jobs(const Server *server);
json_t *describe_models(const JobState *job);
json_t *describe_status(const Server *server);
