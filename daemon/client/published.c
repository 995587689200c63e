#include "daemon/client/published.h"

#include <string.h>

#include "base/log.h"
#include "daemon/client/client.h"
#include "daemon/client/views.h"
#include "daemon/comparison_view.h"

static bool show(json_t *answer, const Arguments *a, View *view, Error *error) {
    bool ok = answer && (cli_flag(a, "json") ? json_print : view)(answer, error);
    json_decref(answer);
    return ok;
}

bool command_check(const Arguments *a, Error *error) {
    json_t *answer = client_call(a,
                                 (Call){.method = "GET",
                                        .collection = "jobs",
                                        .name = a->operand_count ? a->operands[0] : NULL},
                                 error);
    json_t *checks = answer ? json_array() : NULL;
    int failing = 0;
    for (size_t i = 0; i < (json_is_object(answer) ? 1 : json_array_size(answer)); i++) {
        json_t *check =
            json_at(json_is_object(answer) ? answer : json_array_get(answer, i), "check");
        failing += !json_is_true(json_at(check, "ok"));
        json_array_append(checks, check);
    }
    size_t count = json_array_size(checks);
    json_decref(answer);
    if (!show(checks, a, view_checks, error)) {
        return false;
    }
    return count == 0
               ? error_set(error, "there are no jobs")
               : failing == 0 || error_set(error, "the forecasts of %d of %zu jobs need a look",
                                           failing, count);
}

static json_t *fetch_symbol(const Arguments *a, const char *action, const char *symbol,
                            Error *error) {
    const char *as_of = cli_text(a, "as-of", NULL);
    Call call = {.method = "GET",
                 .collection = "jobs",
                 .name = a->operands[0],
                 .action = action,
                 .key = "symbol",
                 .value = symbol,
                 .query = json_pack("{so}", "as_of", json_text(as_of))};
    json_t *rows = client_call(a, call, error);
    if (!rows || json_array_size(rows) > 0) {
        return rows;
    }
    json_decref(rows);
    if (symbol) {
        error_input(error, "%s has no %s for \"%s\"; leave out --symbol to see all", call.name,
                    action, symbol);
    } else if (as_of) {
        error_input(error, "%s has kept no %s that was published by %s", call.name, action, as_of);
    } else {
        error_input(error, "%s publishes no risk; add \"risk\": {} to the job, and train again",
                    call.name);
    }
    return NULL;
}

static json_t *fetch_rows(const Arguments *a, const char *action, Error *error) {
    const char *symbols[MAX_OPTIONS_GIVEN] = {0};
    int count = cli_all(symbols, a, "symbol");
    json_t *all = json_array();
    for (int i = 0; all && (i < count || i == 0); i++) {
        bool is_repeat = false;
        for (int earlier = 0; earlier < i; earlier++) {
            is_repeat |= strcmp(symbols[earlier], symbols[i]) == 0;
        }
        json_t *rows = is_repeat ? json_array() : fetch_symbol(a, action, symbols[i], error);
        if (json_array_extend(all, rows) != 0) {
            json_decref(all);
            all = NULL;
        }
        json_decref(rows);
    }
    return all;
}

static bool show_rows(const Arguments *a, const char *action, View *table, View *csv,
                      Error *error) {
    static const char *const formats[] = {"table", "csv", "json", NULL};
    View *const views[] = {table, csv, json_print};
    int format = 0;
    json_t *rows =
        cli_choice(&format, a, "format", formats, error) ? fetch_rows(a, action, error) : NULL;
    const json_t *first = json_array_get(rows, 0);
    if (first && cli_flag(a, "as-of")) {
        log_info("published at %s from run %.0f (%s) by tftd %s, on data %s",
                 json_text_at(first, "published_at", ""), json_figure_at(first, "model"),
                 json_text_at(first, "checksum", "no checksum was kept"),
                 json_text_at(first, "version", "1.0.0"),
                 json_text_at(first, "data_fingerprint", "that has no fingerprint"));
    }
    return show(rows, a, views[format], error);
}

bool command_forecast(const Arguments *a, Error *error) {
    return show_rows(a, "forecast", view_forecast, view_forecast_csv, error);
}

bool command_risk(const Arguments *a, Error *error) {
    return show_rows(a, "risk", view_risk, view_risk_csv, error);
}

bool command_scores(const Arguments *a, Error *error) {
    Call call = {.method = "GET",
                 .collection = "jobs",
                 .name = a->operands[0],
                 .action = "scores",
                 .query = json_pack("{so so}", "by", json_text(cli_text(a, "by", NULL)), "from",
                                    json_text(cli_text(a, "from", NULL)))};
    return show(client_call(a, call, error), a, view_scores, error);
}

bool command_compare(const Arguments *a, Error *error) {
    Call call = {.method = "POST",
                 .collection = "runs",
                 .name = a->operands[0],
                 .action = "compare",
                 .key = "with",
                 .value = a->operands[1],
                 .is_slow = true};
    return show(client_call(a, call, error), a, comparison_view, error);
}
