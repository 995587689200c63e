/* tft publish and probe, which are for tftd. */
#include "daemon/worker/commands.h"
#include "forecast/handover.h"
#include "forecast/probe.h"

bool command_publish(const Arguments *a, Error *error) {
    Handover handover = {.path = cli_text(a, "out", NULL),
                         .since = TIME_MAX,
                         .baseline_only = cli_flag(a, "baseline"),
                         .bookmark = cli_text(a, "bookmark", NULL),
                         .scans = !cli_flag(a, "no-scan")};
    Model model = {0};
    Ops *ops = NULL;
    worker_follow_parent();
    const char *checksum = cli_text(a, "checksum", NULL);
    bool ok =
        cli_time(&handover.since, a, "from", false, error) && worker_load_model(&model, a, error);
    if (ok && checksum && strcmp(checksum, model.checksum) != 0) {
        ok = error_input(
            error, "%s is not the model that its run made (%s, not %s); restore it, or train again",
            a->operands[0], model.checksum, checksum);
    }
    ok = ok && (ops = ops_open(&(OpsOptions){.device = "cpu"}, error));
    ok = ok && handover_write(&handover, ops, &model, error);
    ops_close(ops);
    model_free(&model);
    return worker_conclude(ok, error);
}

bool command_probe(const Arguments *a, Error *error) {
    Job job = {0};
    worker_follow_parent();
    json_t *found = worker_load_job(&job, a, error) ? probe(&job, error) : NULL;
    bool ok = found && (worker_print_line(found) ||
                        error_errno(error, ERROR_FAILED, "cannot write the output"));
    json_decref(found);
    job_free(&job);
    return worker_conclude(ok, error);
}
