/* /metrics, in Prometheus's text format. A figure that is not known is left out, never zero.
 * The label is "name", since Prometheus keeps "job" for itself. */
#pragma once

#include "daemon/server/server.h"

void metrics_write(GString *text, const Server *server);
