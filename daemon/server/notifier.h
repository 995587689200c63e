/* The setting `notify`. Each change of a job's check is sent once, recovery included: a job
 * remembers what was last delivered, so a failure or a restart only delays a notice. Nothing here
 * waits on the loop, and neither the address nor what the receiver says is ever logged. */
#pragma once

#include "daemon/server/server.h"

void notifier_advance(Server *server);

/* Cuts short the notice that is on its way. */
void notifier_stop(Server *server);
