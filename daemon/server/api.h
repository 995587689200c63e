/* The routes of docs/openapi.json. A request's context is the Server. */
#pragma once

#include "daemon/server/http.h"

/* Only the Unix socket accepts changes. */
RequestHandler api_handle_socket, api_handle_port;
