/* The state's folders. A run has runs/ID, and no number is used twice, even if tftd.db is older
 * than they are. When a run is retired, its model moves to models/ID.safetensors for as long as a
 * publication names it, and there is room. */
#pragma once

#include "daemon/server/server.h"

/* At the start: finds the last number, and reports folders without a run and models without a file.
 */
bool folders_survey(Server *server, Error *error);

/* After the task of store_write() has committed. */
bool folders_tidy(const Task *task, Error *error);
