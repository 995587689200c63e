/* tft compare. */
#include "forecast/compare.h"

#include "daemon/summary.h"
#include "daemon/worker/commands.h"

static bool print_event(const json_t *result, Error *error) {
    return worker_print_line(result) || error_errno(error, ERROR_FAILED, "cannot write the output");
}

bool command_compare(const Arguments *a, Error *error) {
    Model models[2] = {0};
    DeviceChoice device = {0};
    Time from = TIME_MIN;
    Time to = TIME_MAX;
    if (cli_flag(a, "events")) {
        worker_follow_parent();
    }
    bool ok = cli_time(&from, a, "from", false, error) && cli_time(&to, a, "to", true, error);
    for (int i = 0; ok && i < 2; i++) {
        ok = worker_load_model_at(&models[i], a->operands[i], a, error);
    }
    ok = ok && worker_open_device(&device, a, (OpsOptions){.device = "cpu"}, error);
    ok = ok && worker_finish(compare(device.ops, models, from, to, error), a,
                             cli_flag(a, "events") ? print_event : summary_print_comparison, error);
    device_choice_close(&device);
    model_free(&models[0]);
    model_free(&models[1]);
    return ok;
}
