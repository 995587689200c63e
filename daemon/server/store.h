/* tftd.db: its schema, and the rows of jobs and runs. docs/formats.md describes it. */
#pragma once

#include "daemon/server/server.h"

/* Opens the database and brings it up to date, then reads its jobs and runs into the server. */
bool store_open(Server *server, Error *error);

/* The dirty jobs and runs, which are then marked clean, and the runs that retention removes, which
 * are freed. NULL if there are none. */
json_t *store_take_changes(Server *server);

/* A task for those changes. */
TaskWork store_write;
