/* The jobs and runs, between the server's memory and their rows in tftd.db. */
#pragma once

#include "daemon/server/server.h"

/* Opens the database and brings it up to date, then reads its jobs and runs into the server. */
bool state_open(Server *server, Error *error);

/* Has the dirty jobs and runs written, in one transaction, and removes the runs that retention no
 * longer keeps. A failure is left in the server's `save_fault`, and is tried again later. */
void state_save(Server *server);
