/* Replies that are read off the loop: published rows, and a run's files. */
#pragma once

#include "daemon/server/http.h"
#include "daemon/server/server.h"
#include "daemon/server/store/rows.h"

/* With `after` in the request, the reply waits a while for a later publication. */
void readings_send_rows(Request *request, JobState *job, RowKind kind);

void readings_send_log(Request *request, const Run *run);
void readings_send_report(Request *request, const Run *run);
