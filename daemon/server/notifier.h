/* The setting `notify`. Each change of a job's check is sent once, recovery included: a job
 * remembers what was last delivered, so a failure or a restart only delays a notice. Jobs take
 * turns and back off each by itself, so a notice that cannot be delivered holds up no other. */
#pragma once

#include "daemon/server/http.h"
#include "daemon/server/server.h"

void notifier_advance(Server *server);

/* For when what was last delivered may not have been saved: each job's answer is sent again. */
void notifier_forget(Server *server);

/* Sends a notice that says it is a test, and replies with what the receiver said. */
void notifier_test(Server *server, Request *request);

/* Cuts short the notices that are on their way. */
void notifier_stop(Server *server);
