/* A request for `tft compare` on runs' models. One runs at a time. */
#pragma once

#include "daemon/server/http.h"
#include "daemon/server/server.h"

/* The request's `with` names the other runs, and its `on` the dates. */
void comparison_start(Request *request, Server *server, const Run *first);
