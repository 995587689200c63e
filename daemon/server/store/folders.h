/* The state's folders. A run has runs/ID, and no number is used twice, even if tftd.db is older
 * than they are. When a run is retired, its model moves to models/ID.safetensors for as long as a
 * publication names it, and there is room. */
#pragma once

#include "daemon/server/server.h"

/* At the start: finds the last number, and reports folders without a run and models without a file.
 */
bool folders_survey(Server *server, sqlite3 *db, Error *error);

typedef struct Tidying {
    const Service *settings;
    GArray *succeeded, *retired; /* of runs' ids */
} Tidying;

/* After those changes have been committed. */
bool folders_tidy(const Tidying *tidying, sqlite3 *db, Error *error);
