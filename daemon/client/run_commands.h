/* The commands of tftctl that start, stop and follow runs. */
#pragma once

#include "daemon/client/client.h"

CommandFunction command_start, command_stop, command_resume, command_watch, command_runs,
    command_show, command_logs, command_compare;
