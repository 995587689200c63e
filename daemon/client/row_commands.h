/* The commands of tftctl that read what has been published. */
#pragma once

#include "daemon/client/client.h"

CommandFunction command_forecast, command_risk, command_book, command_scores;
