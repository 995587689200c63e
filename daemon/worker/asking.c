#include "daemon/worker/asking.h"

#include "base/log.h"

static bool read_request(StreamRequest *request, const char *symbols[MAX_OPTIONS_GIVEN],
                         const Arguments *a, Error *error) {
    bool ranged = cli_flag(a, "from") || cli_flag(a, "to");
    *request = (StreamRequest){.as_of = AS_OF_NOW,
                               .from = TIME_MAX,
                               .to = TIME_MAX,
                               .baseline_only = cli_flag(a, "baseline"),
                               .symbols = symbols,
                               .symbol_count = cli_all(symbols, a, "symbol")};
    if (ranged && (cli_flag(a, "as-of") || !cli_flag(a, "from"))) {
        return error_input(error, "give --as-of, or --from and perhaps --to");
    }
    bool ok = cli_time(&request->as_of, a, "as-of", true, error) &&
              cli_time(&request->from, a, "from", false, error) &&
              cli_time(&request->to, a, "to", true, error);
    if (ranged) {
        request->as_of = request->to;
    }
    return ok &&
           (!ranged || request->from <= request->to || error_input(error, "--from is after --to"));
}

/* What the statuses do not say. */
static void give_warnings(const Model *model, const Dataset *d, const StreamRequest *request) {
    const Panel *p = &d->panel;
    bool latest = request->from == TIME_MAX;
    int inactive = 0;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        inactive += !dataset_is_active(d, s);
    }
    if (latest && !request->symbol_count && inactive) {
        log_info("%d symbols have no recent bar and are not forecast; `tft check` lists them",
                 inactive);
    }
    if (latest && request->as_of == AS_OF_NOW &&
        (Time)clock_now() - d->newest > WEEK + 2 * model->fit.interval) {
        log_warning("the newest bar is from %s; import newer ones for today's forecasts",
                    time_brief(d->newest).text);
    }
    if (!request->baseline_only && !serving_is_sound(model->about.outcome) &&
        model->about.outcome != OUTCOME_UNKNOWN) {
        log_warning("this model was %s on its test dates; --baseline leaves it out",
                    model->about.verdict);
    }
}

bool asking_open(Asking *asking, const Arguments *a, Error *error) {
    int format = cli_flag(a, "json") ? FORMAT_JSON : FORMAT_TABLE;
    bool ok = cli_choice(&format, a, "format", format_names, error);
    asking->rows =
        (Rows){.stream = stdout, .format = (Format)format, .exact = cli_flag(a, "exact")};
    ok = ok && read_request(&asking->request, asking->symbols, a, error);
    ok = ok && worker_load_model(&asking->model, a, error);
    return ok && worker_open_for_forecasts(&asking->device, a, error);
}

bool asking_check_risk(const Asking *asking, Error *error) {
    return asking->model.job.risk.levels.count > 0 ||
           error_input(error,
                       "this model's job has no risk; add \"risk\": {} to it, and train again");
}

bool asking_finish(Asking *asking, const Dataset *dataset, bool ok, Error *error) {
    if (!rows_finish(&asking->rows, ok, error)) {
        return false;
    }
    give_warnings(&asking->model, dataset, &asking->request);
    return true;
}

void asking_close(Asking *asking) {
    device_choice_close(&asking->device);
    model_free(&asking->model);
}
