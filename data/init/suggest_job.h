/* A first job for a database, whoever made it. */
#pragma once

#include "base/json.h"

/* Returns the job, and logs why it chose what it did. `table` may be NULL. */
json_t *suggest_job(const char *database, const char *table, Error *error);
