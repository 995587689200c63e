/* tft predict, risk and explain. */

#include "base/macros.h"
#include "daemon/worker/asking.h"
#include "forecast/explain.h"
#include "forecast/output.h"

static bool print_forecasts(const Arguments *a, bool risk, Error *error) {
    Asking asking = {0};
    Stream stream = {0};
    Output output = {.rows = &asking.rows};
    Publisher publisher = {.sink = risk ? output_risk : output_quantiles, .context = &output};
    bool ok = asking_open(&asking, a, error);
    ok = ok && (!risk || asking_check_risk(&asking, error));
    ok = ok && stream_open(&stream, asking.device.ops, &asking.model, &asking.request, error);
    ok = ok && stream_forecast(&stream, publisher_add, &publisher, error);
    ok = asking_finish(&asking, &stream.data, ok, error);
    stream_close(&stream);
    asking_close(&asking);
    return ok;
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
    Asking asking = {0};
    Stream stream = {0};
    Origins origins = {0};
    const Model *model = &asking.model;
    bool ok = asking_open(&asking, a, error);
    if (ok && !cli_flag(a, "as-of") && !cli_flag(a, "from") &&
        model->about.outcome != OUTCOME_UNKNOWN) {
        asking.request.from = model->about.test_from;
    }
    Ops *ops = asking.device.ops;
    ok = ok && stream_open(&stream, ops, model, &asking.request, error);
    ok = ok && stream_origins(&origins, &stream, error);
    origins_thin(&origins, EXPLAINED_WINDOWS);
    ok = ok &&
         worker_finish(explain(ops, model, model->weights, &stream.data.panel, &origins, error), a,
                       print_explanation, error);
    origins_free(&origins);
    stream_close(&stream);
    asking_close(&asking);
    return ok;
}
