/* The commands of tftctl that are about the daemon, its jobs, and which model each serves. */
#pragma once

#include "daemon/client/client.h"

CommandFunction command_status, command_gpus, command_notify, command_reload, command_jobs,
    command_check, command_models, command_publish, command_promote, command_rollback,
    command_unpin;
