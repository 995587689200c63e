/* All that the server does of its own accord. Only the loop and the routes call this; what it
 * calls, and what they start, use server_wake(). */
#pragma once

#include "daemon/server/server.h"

/* Takes every step that can be taken now, and saves what has changed. */
void server_advance(Server *server);

/* Makes the server's loop, with all that hangs from it but the sockets. */
bool server_open_loop(Server *server, Error *error);
