/* What the commands that forecast from a model share. */
#pragma once

#include "daemon/worker/commands.h"
#include "forecast/rows.h"
#include "forecast/stream.h"

/* Start from {0}; close it whether or not it opens. It points into itself. */
typedef struct Asking {
    StreamRequest request;
    const char *symbols[MAX_OPTIONS_GIVEN];
    Model model;
    DeviceChoice device;
    Rows rows; /* on standard output, as the options ask */
} Asking;

bool asking_open(Asking *asking, const Arguments *arguments, Error *error);

/* Fails unless the model's job has `risk`. */
bool asking_check_risk(const Asking *asking, Error *error);

/* Ends the rows, and warns of what the statuses do not say. Returns whether all went well. */
bool asking_finish(Asking *asking, const Dataset *dataset, bool ok, Error *error);
void asking_close(Asking *asking);
