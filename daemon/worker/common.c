#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/file.h"
#include "daemon/progress.h"
#include "daemon/worker/commands.h"

bool worker_load_job(Job *job, const Arguments *arguments, Error *error) {
    const char *assignments[MAX_OPTIONS_GIVEN];
    int count = cli_all(assignments, arguments, "set");
    return job_load(job, arguments->operands[0], assignments, count, error);
}

bool worker_load_model(Model *model, const Arguments *arguments, Error *error) {
    return worker_load_model_at(model, arguments->operands[0], arguments, error);
}

bool worker_load_model_at(Model *model, const char *path, const Arguments *arguments,
                          Error *error) {
    const char *assignments[MAX_OPTIONS_GIVEN];
    const char *database = cli_text(arguments, "database", NULL);
    int count = cli_all(assignments, arguments, "set");
    bool ok = model_load(model, path, error);
    if (!ok && error->kind == ERROR_INPUT && g_str_has_suffix(path, ".json")) {
        return error_input(error, "%s is a job, not a model; name the folder that training wrote",
                           path);
    }
    for (int i = 0; ok && i < count; i++) {
        ok =
            (g_str_has_prefix(assignments[i], "data.") ||
             g_str_has_prefix(assignments[i], "risk.positions=") ||
             error_input(
                 error,
                 "only keys under data, and risk.positions, can be set once a model is trained")) &&
            job_replace_assigned(&model->job, assignments[i], error);
    }
    if (ok && !database && !path_exists(model->job.data.database) && errno == ENOENT) {
        return error_input(
            error,
            "there is no database %s, which the model was trained on; name one with --database",
            model->job.data.database);
    }
    return ok && (!database || job_replace_key(&model->job, "data.database",
                                               json_string_nocheck(database), error));
}

OpsOptions worker_job_options(const Job *job) {
    return (OpsOptions){.device = job->training.device,
                        .threads = job->training.threads,
                        .precision = (Precision)job->training.precision};
}

bool worker_read_device(OpsOptions *options, const Arguments *arguments, Error *error) {
    int64_t threads = options->threads;
    if (!cli_integer(&threads, arguments, "threads", 1, 1024, error)) {
        return false;
    }
    options->threads = (int)threads;
    options->device = cli_text(arguments, "device", options->device);
    return true;
}

bool worker_open_device(DeviceChoice *device, const Arguments *arguments, OpsOptions options,
                        Error *error) {
    return worker_read_device(&options, arguments, error) &&
           device_choice_open(device, &options, error);
}

/* Forecasting takes moments, and on the CPU does not depend on what else is asked for. */
bool worker_open_for_forecasts(DeviceChoice *device, const Arguments *arguments, Error *error) {
    OpsOptions options = {.device = "cpu"};
    if (!worker_read_device(&options, arguments, error)) {
        return false;
    }
    if (strcmp(options.device, "auto") == 0) {
        options.device = "cpu";
    }
    return device_choice_open(device, &options, error);
}

void worker_follow_parent(void) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

bool worker_print_line(const json_t *value) {
    json_dumpf(value, stdout, JSON_COMPACT | JSON_REAL_PRECISION(8));
    return putchar('\n') != EOF && fflush(stdout) == 0;
}

bool worker_conclude(bool ok, const Error *error) {
    if (!ok && error->passing) {
        puts("{\"passing\": true}");
    }
    return ok;
}

bool worker_finish(json_t *result, const Arguments *arguments,
                   bool (*print)(const json_t *, Error *), Error *error) {
    progress_end();
    bool ok = result && (cli_flag(arguments, "json") ? json_print : print)(result, error);
    json_decref(result);
    return ok;
}
