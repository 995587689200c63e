/* tft compare. */
#include "forecast/compare.h"

#include <glib.h>

#include "daemon/comparison_view.h"
#include "daemon/worker/commands.h"

static bool print_event(const json_t *result, Error *error) {
    return worker_print_line(result) || error_errno(error, ERROR_FAILED, "cannot write the output");
}

static bool read_request(CompareRequest *request, const Arguments *a, Error *error) {
    int on = COMPARE_ON_TEST;
    *request = (CompareRequest){.from = TIME_MIN, .to = TIME_MAX};
    bool ok = cli_choice(&on, a, "on", compared_dates_names, error);
    ok = ok && cli_time(&request->from, a, "from", false, error);
    ok = ok && cli_time(&request->to, a, "to", true, error);
    request->on = (ComparedDates)on;
    return ok;
}

bool command_compare(const Arguments *a, Error *error) {
    Model *models = g_new0(Model, a->operand_count);
    DeviceChoice device = {0};
    CompareRequest request;
    if (cli_flag(a, "events")) {
        worker_follow_parent();
    }
    bool ok = read_request(&request, a, error);
    for (int i = 0; ok && i < a->operand_count; i++) {
        ok = worker_load_model_at(&models[i], a->operands[i], a, error);
    }
    ok = ok && worker_open_for_forecasts(&device, a, error);
    if (ok) {
        json_t *result = compare(device.ops, models, a->operand_count, request, error);
        ok = worker_finish(result, a, cli_flag(a, "events") ? print_event : comparison_view, error);
    }
    device_choice_close(&device);
    for (int i = 0; i < a->operand_count; i++) {
        model_free(&models[i]);
    }
    g_free(models);
    return ok;
}
