/* tft explain. */

#include "forecast/explain.h"
#include "base/macros.h"
#include "daemon/worker/asking.h"
#include "forecast/term_effects.h"
#include "forecast/worth/worth.h"

enum { MOST_TERMS_SHOWN = 20, MOST_VALIDATION_WINDOWS = 1 << 14 };

static void add_worth(Grid *grid, const json_t *worth) {
    const json_t *inputs = json_at(worth, "inputs");
    grid_heading(grid, "input\trole\tvalidation loss without it\tp\tsignificant");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        grid_cell(grid, "%s", json_text_at(input, "input", ""));
        grid_cell(grid, "%s", json_text_at(input, "role", ""));
        grid_figure(grid, "%+.2f%%", 100 * json_figure_at(input, "rise"));
        grid_figure(grid, "%.3f", json_figure_at(input, "p"));
        grid_cell(grid, "%s", json_is_true(json_at(input, "significant")) ? "yes" : "no");
        grid_end_row(grid);
    }
}

static void add_terms(Grid *grid, const json_t *terms) {
    grid_heading(grid, "term of the regression\tcenter\tscale");
    for (size_t i = 0; i < MIN(json_array_size(terms), MOST_TERMS_SHOWN); i++) {
        const json_t *term = json_array_get(terms, i);
        grid_cell(grid, "%s", json_text_at(term, "term", ""));
        grid_figure(grid, "%+.4f", json_figure_at(term, "center"));
        grid_figure(grid, "%+.4f", json_figure_at(term, "scale"));
        grid_end_row(grid);
    }
}

static void add_network_inputs(Grid *grid, const json_t *explanation) {
    static const char *const groups[] = {"static", "past", "future"};
    grid_heading(grid, "group\tinput of the network\timportance\teffect\tselection");
    for (int g = 0; g < COUNT_OF(groups); g++) {
        const json_t *inputs = json_at(explanation, groups[g]);
        for (size_t i = 0; i < json_array_size(inputs); i++) {
            const json_t *input = json_array_get(inputs, i);
            grid_cell(grid, "%s", groups[g]);
            grid_cell(grid, "%s", json_text_at(input, "input", ""));
            grid_figure(grid, "%.1f%%", 100 * json_figure_at(input, "importance"));
            grid_figure(grid, "%.4f", json_figure_at(input, "effect"));
            grid_figure(grid, "%.1f%%", 100 * json_figure_at(input, "selection"));
            grid_end_row(grid);
        }
    }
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

static bool show_table(void (*add)(Grid *, const json_t *), const json_t *part, Error *error) {
    Grid grid = {0};
    add(&grid, part);
    return grid_show(&grid, error);
}

static bool print_explanation(const json_t *explanation, Error *error) {
    const json_t *terms = json_at(explanation, "terms");
    if (json_is_object(json_at(explanation, "worth"))) {
        if (!show_table(add_worth, json_at(explanation, "worth"), error)) {
            return false;
        }
        putchar('\n');
    }
    if (!show_table(add_terms, terms, error)) {
        return false;
    }
    if (json_array_size(terms) > MOST_TERMS_SHOWN) {
        printf("and %zu lesser terms, which --json lists\n",
               json_array_size(terms) - MOST_TERMS_SHOWN);
    }
    putchar('\n');
    if (!show_table(add_network_inputs, explanation, error)) {
        return false;
    }
    putchar('\n');
    return show_table(add_attention, json_at(explanation, "attention"), error);
}

/* Those of the validation dates, for the symbols that are explained; the data may lack them. */
static Origins validation_origins(const Model *model, const Panel *p, const Origins *explained) {
    Origins origins = {0};
    if (model->about.outcome == OUTCOME_UNKNOWN) {
        return origins;
    }
    Origins all = origins_to_score(p, model->seen.scored + 1, model->about.test_from);
    for (int64_t i = 0; i < all.count; i++) {
        const PanelSymbol *s = panel_symbol_of(p, all.rows[i]);
        if (origins_before(explained, s->first) < origins_before(explained, s->first + s->count)) {
            origins_append(&origins, all.rows[i]);
        }
    }
    origins_free(&all);
    origins_thin(&origins, MOST_VALIDATION_WINDOWS);
    return origins;
}

static json_t *describe_terms(const Model *model, const Panel *panel, const Origins *origins) {
    Origins sound = {0};
    for (int64_t i = 0; i < origins->count; i++) {
        if (panel_has_baseline(panel, origins->rows[i])) {
            origins_append(&sound, origins->rows[i]);
        }
    }
    origins_thin(&sound, EXPLAINED_WINDOWS);
    json_t *terms = term_effects(model, panel, &sound);
    origins_free(&sound);
    return terms;
}

static json_t *explain_origins(Asking *asking, Panel *panel, Origins *origins, bool wants_worth,
                               Error *error) {
    Ops *ops = asking->device.ops;
    Model *model = &asking->model;
    Origins validation = validation_origins(model, panel, origins);
    origins_thin(origins, EXPLAINED_WINDOWS);
    json_t *out = explain_network(ops, model, model->weights, panel, origins, error);
    if (out) {
        const Origins *measured = validation.count > 0 ? &validation : origins;
        json_put(&out, "terms", describe_terms(model, panel, measured));
    }
    if (out && wants_worth && validation.count > 0) {
        json_put(&out, "worth",
                 worth_measure(ops, model, panel, &validation, model->about.test_from, error));
    } else if (out) {
        json_put(&out, "worth", json_null());
    }
    origins_free(&validation);
    return out;
}

bool command_explain(const Arguments *a, Error *error) {
    Asking asking = {0};
    Stream stream = {0};
    Origins origins = {0};
    const Model *model = &asking.model;
    bool has_time = cli_flag(a, "as-of") || cli_flag(a, "from");
    bool ok = asking_open(&asking, a, error);
    if (ok && model->about.outcome != OUTCOME_UNKNOWN) {
        asking.request.history_from = model->seen.scored + 1;
        if (!has_time) {
            asking.request.from = model->about.test_from;
        }
    }
    ok = ok && stream_open(&stream, asking.device.ops, model, &asking.request, error);
    ok = ok && stream_origins(&origins, &stream, error);
    ok = ok &&
         worker_finish(explain_origins(&asking, &stream.data.panel, &origins, !has_time, error), a,
                       print_explanation, error);
    origins_free(&origins);
    stream_close(&stream);
    asking_close(&asking);
    return ok;
}
