#include "daemon/client/row_commands.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "daemon/client/row_views.h"

typedef struct Listing {
    const char *route;
    const char *absent; /* what to say of a job that publishes none */
    View *table;
    const char *const *columns; /* of its CSV */
} Listing;

typedef enum Format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } Format;

static bool refuse_none(const Arguments *a, const Listing *listing, const char *symbol,
                        Error *error) {
    const char *job = a->operands[0];
    if (symbol) {
        return error_input(error, "%s has no %s for \"%s\"; leave out --symbol to see all", job,
                           listing->route, symbol);
    }
    if (cli_flag(a, "book")) {
        return error_input(error, "%s has no book \"%s\"; leave out --book to see all", job,
                           cli_text(a, "book", ""));
    }
    if (cli_flag(a, "as-of")) {
        return error_input(error, "%s has kept no %s that was published by %s", job, listing->route,
                           cli_text(a, "as-of", ""));
    }
    return error_input(error, "%s publishes no %s; %s", job, listing->route, listing->absent);
}

static Call call_for(const Arguments *a, const Listing *listing, const char *symbol) {
    return (Call){.collection = "jobs",
                  .name = a->operands[0],
                  .action = listing->route,
                  .query = {{"symbol", symbol},
                            {"book", cli_text(a, "book", NULL)},
                            {"as_of", cli_text(a, "as-of", NULL)}}};
}

/* `symbols` ends with NULL; none stands for all. */
static json_t *fetch_rows(const Arguments *a, const Listing *listing, const char *const *symbols,
                          Error *error) {
    json_auto_t *all = json_array();
    for (int i = 0; i == 0 || symbols[i]; i++) {
        if (symbols[i] && g_strv_contains(symbols + i + 1, symbols[i])) {
            continue;
        }
        json_auto_t *rows = client_call(a, call_for(a, listing, symbols[i]), error);
        if (!rows) {
            return NULL;
        }
        if (json_array_size(rows) == 0) {
            refuse_none(a, listing, symbols[i], error);
            return NULL;
        }
        json_array_extend(all, rows);
    }
    return json_incref(all);
}

static void tell_provenance(const json_t *row) {
    log_info("published at %s from run %.0f (%s) by tftd %s, on data %s",
             json_text_at(row, "published_at", ""), json_figure_at(row, "model"),
             json_text_at(row, "checksum", "no checksum was kept"),
             json_text_at(row, "version", "of no known version"),
             json_text_at(row, "data_fingerprint", "that has no fingerprint"));
}

/* While following, CSV has one heading, and JSON a line for each publication. */
static bool print_followed(const json_t *rows, const Listing *listing, Format format,
                           Error *error) {
    if (format == FORMAT_CSV) {
        view_csv_rows(rows, listing->columns);
    } else if (format == FORMAT_JSON) {
        json_dumpf(rows, stdout, JSON_COMPACT | JSON_REAL_PRECISION(10));
        putchar('\n');
    } else {
        printf("Published at %s UTC\n", json_text_at(json_array_get(rows, 0), "published_at", ""));
        if (!listing->table(rows, error)) {
            return false;
        }
        putchar('\n');
    }
    return fflush(stdout) == 0 || error_errno(error, ERROR_FAILED, "cannot write the output");
}

static json_t *rows_of_symbols(const json_t *rows, const char *const *symbols) {
    json_t *chosen = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (!*symbols || g_strv_contains(symbols, json_text_at(row, "symbol", ""))) {
            json_array_append(chosen, row);
        }
    }
    return chosen;
}

/* Prints the newest publication, if there is one, and then each later one. Only a failure ends it.
 */
static bool follow(const Arguments *a, const Listing *listing, const char *const *symbols,
                   Format format, Error *error) {
    if (cli_flag(a, "as-of")) {
        return error_input(error, "--follow takes no --as-of; remove one");
    }
    json_auto_t *job = client_call(a, (Call){.collection = "jobs", .name = a->operands[0]}, error);
    if (!job) {
        return false;
    }
    if (format == FORMAT_CSV) {
        view_csv_heading(listing->columns);
    }
    int64_t after = MAX(json_integer_at(job, "publication.publication") - 1, 0);
    for (bool is_first = true;;) {
        g_autofree char *number = g_strdup_printf("%" PRId64, after);
        Call call = {.collection = "jobs",
                     .name = a->operands[0],
                     .action = listing->route,
                     .query = {{"after", number}}};
        json_auto_t *rows = client_call(a, call, error);
        if (!rows) {
            return false;
        }
        if (json_array_size(rows) == 0) {
            continue;
        }
        after = json_integer_at(json_array_get(rows, 0), "publication");
        json_auto_t *chosen = rows_of_symbols(rows, symbols);
        if (is_first && json_array_size(chosen) == 0) {
            return refuse_none(a, listing, *symbols, error);
        }
        is_first = false;
        if (json_array_size(chosen) > 0 && !print_followed(chosen, listing, format, error)) {
            return false;
        }
    }
}

static bool list(const Arguments *a, const Listing *listing, Error *error) {
    static const char *const formats[] = {"table", "csv", "json", NULL};
    const char *symbols[MAX_OPTIONS_GIVEN + 1] = {0};
    int format = FORMAT_TABLE;
    cli_all(symbols, a, "symbol");
    if (!cli_choice(&format, a, "format", formats, error)) {
        return false;
    }
    if (cli_flag(a, "json")) {
        format = FORMAT_JSON;
    }
    if (cli_flag(a, "follow")) {
        return follow(a, listing, symbols, (Format)format, error);
    }
    json_auto_t *rows = fetch_rows(a, listing, symbols, error);
    if (!rows) {
        return false;
    }
    if (cli_flag(a, "as-of")) {
        tell_provenance(json_array_get(rows, 0));
    }
    if (format == FORMAT_CSV) {
        view_csv_heading(listing->columns);
        view_csv_rows(rows, listing->columns);
        return true;
    }
    return format == FORMAT_JSON ? json_print(rows, error) : listing->table(rows, error);
}

bool command_forecast(const Arguments *a, Error *error) {
    static const char *const columns[] = {"symbol",   "origin", "step",   "time",
                                          "quantile", "value",  "status", NULL};
    static const Listing listing = {.route = "forecast",
                                    .absent = "see `tftctl check`",
                                    .table = view_forecast,
                                    .columns = columns};
    return list(a, &listing, error);
}

bool command_risk(const Arguments *a, Error *error) {
    static const char *const columns[] = {"symbol", "origin", "step",   "time", "level",
                                          "var",    "es",     "status", NULL};
    static const Listing listing = {.route = "risk",
                                    .absent = "add \"risk\": {} to the job, and train again",
                                    .table = view_risk,
                                    .columns = columns};
    return list(a, &listing, error);
}

bool command_book(const Arguments *a, Error *error) {
    static const char *const columns[] = {"book",  "origin", "step", "time",   "level", "symbol",
                                          "value", "var",    "es",   "status", NULL};
    static const Listing listing = {
        .route = "book",
        .absent = "set risk.positions in the job and reload, or see `tftctl check`",
        .table = view_book,
        .columns = columns};
    return list(a, &listing, error);
}

bool command_scores(const Arguments *a, Error *error) {
    Call call = {.collection = "jobs",
                 .name = a->operands[0],
                 .action = "scores",
                 .query = {{"by", cli_text(a, "by", NULL)}, {"from", cli_text(a, "from", NULL)}}};
    return client_show(client_call(a, call, error), a, view_scores, error);
}
