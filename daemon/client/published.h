/* The commands of tftctl that read what has been published, and judge it. */
#pragma once

#include "daemon/cli.h"

typedef bool CommandFunction(const Arguments *arguments, Error *error);

CommandFunction command_check, command_forecast, command_risk, command_scores, command_compare;
