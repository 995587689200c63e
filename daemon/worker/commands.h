/* The commands of tft, and what they share. */
#pragma once

#include "daemon/cli.h"
#include "forecast/diagnose/device_choice.h"
#include "forecast/model.h"

typedef bool CommandFunction(const Arguments *arguments, Error *error);

CommandFunction command_import, command_init, command_check, command_schema; /* prepare.c */
CommandFunction command_train, command_backtest;                             /* train.c */
CommandFunction command_predict, command_risk;                               /* predict.c */
CommandFunction command_explain;                                             /* explain.c */
CommandFunction command_book;                                                /* book.c */
CommandFunction command_simulate;                                            /* simulate.c */
CommandFunction command_compare;                                             /* compare.c */
CommandFunction command_publish, command_scan, command_probe;                /* service.c */
CommandFunction command_bench, command_selftest, command_gradients;          /* diagnose.c */

/* The job of the first operand, with each --set applied. Free it whether or not this succeeds. */
bool worker_load_job(Job *job, const Arguments *arguments, Error *error);

/* The model of the first operand, reading from --database if that is given. */
bool worker_load_model(Model *model, const Arguments *arguments, Error *error);

/* The same for any of its operands. */
bool worker_load_model_at(Model *model, const char *path, const Arguments *arguments, Error *error);

/* The device that --device and --threads ask for, or else `options`. Close it in any case. */
bool worker_open_device(DeviceChoice *device, const Arguments *arguments, OpsOptions options,
                        Error *error);
bool worker_read_device(OpsOptions *options, const Arguments *arguments, Error *error);
OpsOptions worker_job_options(const Job *job);

/* The CPU, unless --device names a GPU. */
bool worker_open_for_forecasts(DeviceChoice *device, const Arguments *arguments, Error *error);

/* Asks for SIGTERM when the parent dies, so that no worker outlives tftd. */
void worker_follow_parent(void);

/* For tftd: says so on the output if the failure may pass. Returns `ok`. */
bool worker_conclude(bool ok, const Error *error);

/* One line of JSON, at once. */
bool worker_print_line(const json_t *value);

/* Prints `result` as JSON with --json, and otherwise with `print`; then frees it. NULL fails. */
bool worker_finish(json_t *result, const Arguments *arguments,
                   bool (*print)(const json_t *, Error *), Error *error);
