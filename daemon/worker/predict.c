/* tft predict, risk and explain. */

#include "base/log.h"
#include "base/macros.h"
#include "daemon/worker/commands.h"
#include "forecast/explain.h"
#include "forecast/output.h"
#include "forecast/stream.h"

/* Forecasting takes moments, so it does not wait for a GPU unless told to. */
static bool open_device(DeviceChoice *device, const Arguments *a, Error *error) {
    return worker_open_device(device, a, (OpsOptions){.device = "cpu"}, error) &&
           (!device->free ||
            device_choice_take_cpu(device,
                                   "its forecasts do not depend on what else is asked for; "
                                   "--device cuda may be faster for a long range",
                                   error));
}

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

static bool check_risk(const Model *model, Error *error) {
    return model->job.risk.levels.count > 0 ||
           error_input(error,
                       "this model's job has no risk; add \"risk\": {} to it, and train again");
}

static bool print_forecasts(const Arguments *a, bool risk, Error *error) {
    int format = cli_flag(a, "json") ? FORMAT_JSON : FORMAT_TABLE;
    const char *symbols[MAX_OPTIONS_GIVEN];
    StreamRequest request;
    Model model = {0};
    Stream stream = {0};
    DeviceChoice device = {0};
    bool ok = cli_choice(&format, a, "format", format_names, error) &&
              read_request(&request, symbols, a, error) && worker_load_model(&model, a, error) &&
              (!risk || check_risk(&model, error));
    ok = ok && open_device(&device, a, error) &&
         stream_open(&stream, device.ops, &model, &request, error);
    Output output = {
        .stream = stdout, .format = (Format)format, .risk = risk, .exact = cli_flag(a, "exact")};
    Publisher publisher = {.sink = output_add, .context = &output};
    ok = ok && stream_forecast(&stream, publisher_add, &publisher, error);
    bool written = output_finish(&output, ok, error);
    if (ok && written) {
        give_warnings(&model, &stream.data, &request);
    }
    device_choice_close(&device);
    stream_close(&stream);
    model_free(&model);
    return written;
}

bool command_predict(const Arguments *a, Error *error) {
    return print_forecasts(a, false, error);
}

bool command_risk(const Arguments *a, Error *error) {
    return print_forecasts(a, true, error);
}

/* Lags are gathered in bands that double in width. */
static void add_attention(Grid *grid, const json_t *attention) {
    int64_t longest =
        json_integer_at(json_array_get(attention, json_array_size(attention) - 1), "lag");
    grid_heading(grid, "bars before the origin\tattention\tfor each bar");
    for (int64_t first = -1, last = -1; first <= longest;
         first = last + 1, last = MIN(MAX(2 * first - 1, 0), longest)) {
        double weight = 0;
        int bars = 0;
        for (size_t i = 0; i < json_array_size(attention); i++) {
            int64_t lag = json_integer_at(json_array_get(attention, i), "lag");
            bool inside = lag <= last && (lag >= first || first < 0);
            weight += inside ? json_figure_at(json_array_get(attention, i), "weight") : 0;
            bars += inside;
        }
        if (first < 0) {
            grid_cell(grid, "the horizon");
        } else {
            grid_cell(grid, first == last ? "%d" : "%d to %d", (int)first, (int)last);
        }
        grid_figure(grid, "%.1f%%", 100 * weight);
        grid_figure(grid, "%.1f%%", 100 * weight / bars);
        grid_end_row(grid);
    }
}

static bool print_explanation(const json_t *explanation, Error *error) {
    static const char *const groups[] = {"static", "past", "future"};
    Grid grid = {0};
    grid_heading(&grid, "group\tinput\timportance\teffect\tselection");
    for (int g = 0; g < COUNT_OF(groups); g++) {
        const json_t *inputs = json_at(explanation, groups[g]);
        for (size_t i = 0; i < json_array_size(inputs); i++) {
            const json_t *input = json_array_get(inputs, i);
            grid_cell(&grid, "%s", groups[g]);
            grid_cell(&grid, "%s", json_text_at(input, "input", ""));
            grid_figure(&grid, "%.1f%%", 100 * json_figure_at(input, "importance"));
            grid_figure(&grid, "%.4f", json_figure_at(input, "effect"));
            grid_figure(&grid, "%.1f%%", 100 * json_figure_at(input, "selection"));
            grid_end_row(&grid);
        }
    }
    if (!grid_show(&grid, error)) {
        return false;
    }
    putchar('\n');
    add_attention(&grid, json_at(explanation, "attention"));
    return grid_show(&grid, error);
}

bool command_explain(const Arguments *a, Error *error) {
    const char *symbols[MAX_OPTIONS_GIVEN];
    StreamRequest request;
    Model model = {0};
    Stream stream = {0};
    Origins origins = {0};
    DeviceChoice device = {0};
    bool ok = read_request(&request, symbols, a, error) && worker_load_model(&model, a, error) &&
              open_device(&device, a, error);
    if (ok && !cli_flag(a, "as-of") && !cli_flag(a, "from") &&
        model.about.outcome != OUTCOME_UNKNOWN) {
        request.from = model.about.test_from;
    }
    ok = ok && stream_open(&stream, device.ops, &model, &request, error) &&
         stream_origins(&origins, &stream, error);
    origins_thin(&origins, EXPLAINED_WINDOWS);
    ok = ok && worker_finish(
                   explain(device.ops, &model, model.weights, &stream.data.panel, &origins, error),
                   a, print_explanation, error);
    origins_free(&origins);
    device_choice_close(&device);
    stream_close(&stream);
    model_free(&model);
    return ok;
}
