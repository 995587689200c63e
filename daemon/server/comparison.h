/* A request for `tft compare` on two runs' models. One runs at a time. */
#pragma once

#include "daemon/server/http.h"
#include "daemon/server/server.h"

/* `other` is a run's id, as the request gave it. */
void comparison_start(Request *request, Server *server, const Run *run, const char *other);
