/* tft import, init, check and schema: all that comes before training. */
#include <glib.h>
#include <string.h>

#include "base/grid.h"
#include "base/log.h"
#include "daemon/progress.h"
#include "daemon/worker/commands.h"
#include "data/dataset.h"
#include "data/import/import.h"
#include "data/init/suggest_job.h"
#include "forecast/book/positions.h"
#include "forecast/diagnose/guard.h"
#include "forecast/train/train.h"

enum { MOST_LISTED = 12 };

/* Prints a line whose parts may have come from a file. */
static void print_line(const char *format, ...) PRINTF_LIKE(1, 2);

static void print_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_make_printable(line);
    puts(line);
    g_free(line);
}

static void print_columns(const json_t *columns) {
    GString *line = g_string_new("");
    const char *previous = "";
    size_t listed = 0;
    for (size_t i = 0; i < json_array_size(columns) && listed < 2 * (size_t)MOST_LISTED; i++) {
        const json_t *column = json_array_get(columns, i);
        const char *name = json_text_at(column, "name", "");
        const char *field = json_text_at(column, "as", NULL);
        bool by_symbol = json_is_string(json_at(column, "symbol"));
        if (!field || (by_symbol && strcmp(field, previous) == 0)) {
            continue;
        }
        g_string_append_printf(line, "%s%s", listed++ ? ", " : "", field);
        if (by_symbol) {
            g_string_append(line, " (a column for each symbol)");
        } else if (*name && strcasecmp(name, field) != 0) {
            g_string_append_printf(line, " (%s)", name);
        }
        previous = field;
    }
    print_line("  columns  %s", line->str);
    g_string_free(line, true);
}

static const char *cells_name(char separator) {
    switch (separator) {
    case '\t':
        return "tabs between cells";
    case ';':
        return "semicolons between cells";
    case '|':
        return "bars between cells";
    case ',':
        return "commas between cells";
    default:
        return "typed cells";
    }
}

static void print_symbols(const json_t *symbols) {
    GString *line = g_string_new("");
    for (size_t i = 0; i < json_array_size(symbols) && i <= MOST_LISTED; i++) {
        g_string_append_printf(
            line, " %s", i < MOST_LISTED ? json_string_value(json_array_get(symbols, i)) : "...");
    }
    print_line("  symbols  %zu:%s", json_array_size(symbols), line->str);
    g_string_free(line, true);
}

static void print_sheet(const json_t *sheet) {
    const char *zone = json_text_at(sheet, "zone", NULL);
    print_line("%s", json_text_at(sheet, "file", ""));
    print_columns(json_at(sheet, "columns"));
    print_line("  form     %s header, %s, dates %s, decimal %s%s%s",
               json_is_true(json_at(sheet, "header")) ? "a" : "no",
               cells_name(*json_text_at(sheet, "separator", "")), json_text_at(sheet, "dates", ""),
               json_text_at(sheet, "decimal", ""), zone ? ", zone " : "", zone ? zone : "");
    print_symbols(json_at(sheet, "symbols"));
    print_line("  bars     %s to %s: %.0f added, %.0f revised, %.0f unchanged",
               json_text_at(sheet, "first", ""), json_text_at(sheet, "last", ""),
               json_figure_at(sheet, "added"), json_figure_at(sheet, "revised"),
               json_figure_at(sheet, "unchanged"));
    const json_t *skipped = json_at(sheet, "skipped");
    for (size_t i = 0; i < json_array_size(skipped); i++) {
        const json_t *s = json_array_get(skipped, i);
        print_line("  skipped  %.0f: %s; the first at line %.0f (%s)", json_figure_at(s, "rows"),
                   json_text_at(s, "reason", ""), json_figure_at(s, "first_line"),
                   json_text_at(s, "example", ""));
    }
}

static bool print_sheets(const json_t *sheets, Error *error) {
    (void)error;
    for (size_t i = 0; i < json_array_size(sheets); i++) {
        print_sheet(json_array_get(sheets, i));
    }
    return true;
}

bool command_import(const Arguments *a, Error *error) {
    static const char *const orders[] = {"ymd", "dmy", "mdy", NULL};
    static const char *const marks[] = {"point", "comma", NULL};
    static const char *const rules[] = {"refuse", "first", "last", NULL};
    bool dry = cli_flag(a, "dry-run");
    int rule = DUPLICATES_REFUSE;
    ImportOptions options = {.database = dry ? NULL : cli_text(a, "database", NULL),
                             .symbol = cli_text(a, "symbol", NULL),
                             .table = cli_text(a, "table", NULL),
                             .columns = cli_text(a, "columns", NULL),
                             .timezone = cli_text(a, "timezone", NULL),
                             .encoding = cli_text(a, "encoding", NULL),
                             .order = DETECT,
                             .mark = DETECT,
                             .on_progress = progress_bar};
    if (!cli_choice(&options.order, a, "dates", orders, error) ||
        !cli_choice(&options.mark, a, "decimal", marks, error) ||
        !cli_choice(&rule, a, "duplicates", rules, error)) {
        return false;
    }
    if (!dry && !options.database) {
        return error_input(error, "import needs --database FILE, or --dry-run");
    }
    options.duplicates = (Duplicates)rule;
    json_t *sheets = import(a->operands, a->operand_count, &options, error);
    for (size_t i = 0; i < json_array_size(sheets); i++) {
        const json_t *warnings = json_at(json_array_get(sheets, i), "warnings");
        for (size_t w = 0; w < json_array_size(warnings); w++) {
            log_warning("%s", json_string_value(json_array_get(warnings, w)));
        }
    }
    if (sheets && dry) {
        log_info("a dry run: nothing was written");
    }
    return worker_finish(sheets, a, print_sheets, error);
}

bool command_init(const Arguments *a, Error *error) {
    json_t *job = suggest_job(cli_text(a, "database", NULL), cli_text(a, "table", NULL), error);
    return worker_finish(job, a, json_print, error);
}

bool command_schema(const Arguments *a, Error *error) {
    json_t *schema = settings_schema(job_settings, "A job of tftd");
    return worker_finish(schema, a, json_print, error);
}

static void add_symbol(Grid *grid, const json_t *symbol) {
    static const char *const counts[] = {"windows.training", "windows.validation", "windows.test"};
    const json_t *notes = json_at(symbol, "notes");
    GString *all = g_string_new("");
    grid_cell(grid, "%s", json_text_at(symbol, "symbol", ""));
    grid_figure(grid, "%.0f", json_figure_at(symbol, "bars"));
    grid_cell(grid, "%s", json_text_at(symbol, "first", ""));
    grid_cell(grid, "%s", json_text_at(symbol, "last", ""));
    for (int i = 0; i < 3; i++) {
        grid_figure(grid, "%.0f", json_figure_at(symbol, counts[i]));
    }
    for (size_t i = 0; i < json_array_size(notes); i++) {
        g_string_append_printf(all, "%s%s", i ? "; " : "",
                               json_string_value(json_array_get(notes, i)));
    }
    grid_cell(grid, "%s", all->str);
    grid_end_row(grid);
    g_string_free(all, true);
}

static void print_inputs(const json_t *inputs) {
    for (Role role = 0; role < ROLE_COUNT; role++) {
        GString *line = g_string_new("");
        for (size_t i = 0, listed = 0; i < json_array_size(inputs); i++) {
            const json_t *input = json_array_get(inputs, i);
            if (strcmp(json_text_at(input, "role", ""), role_names[role]) == 0) {
                g_string_append_printf(line, "%s%s", listed++ ? ", " : "",
                                       json_text_at(input, "name", ""));
                if (json_integer_at(input, "categories") > 0) {
                    g_string_append_printf(line, " (%.0f categories)",
                                           json_figure_at(input, "categories"));
                }
            }
        }
        print_line("%-11s%s", role_names[role], line->str);
        g_string_free(line, true);
    }
}

static bool print_check(const json_t *c, Error *error) {
    static const char *const parts[] = {"training", "validation", "test"};
    Grid grid = {0};

    grid_heading(&grid, "symbol\tbars\tfirst\tlast\ttraining\tvalidation\ttest\tnotes");
    for (size_t i = 0; i < json_array_size(json_at(c, "symbols")); i++) {
        add_symbol(&grid, json_array_get(json_at(c, "symbols"), i));
    }
    bool ok = grid_show(&grid, error);
    putchar('\n');
    print_line("target     %s, as a %s, against %s; a bar every %s",
               json_text_at(c, "job.target.column", "the range from low to high"),
               json_text_at(c, "job.target.kind", ""), json_text_at(c, "baseline", ""),
               span_format(json_figure_at(c, "interval")).text);
    print_inputs(json_at(c, "inputs"));
    for (int i = 0; i < 3; i++) {
        const json_t *part = json_at(json_at(c, "split"), parts[i]);
        printf("%-10s from %s, %.0f windows\n", parts[i], json_text_at(part, "from", ""),
               json_figure_at(part, "windows"));
    }
    if (json_integer_at(c, "rows_without_key") > 0) {
        printf("set aside  %.0f rows with no symbol or no readable time\n",
               json_figure_at(c, "rows_without_key"));
    }
    printf("network    %.0f parameters, %.0f steps, %.0f MB on %s\n",
           json_figure_at(c, "parameters"), json_figure_at(c, "steps"),
           json_figure_at(c, "memory") / 1e6, json_text_at(c, "device", ""));
    return ok;
}

typedef struct Checking {
    const Arguments *arguments;
    Job job;
    Time as_of;
} Checking;

static bool check_on(DeviceChoice *device, void *context, Error *error) {
    const Checking *c = context;
    return worker_finish(train_check(device, &c->job, c->as_of, error), c->arguments, print_check,
                         error);
}

bool command_check(const Arguments *a, Error *error) {
    Checking c = {.arguments = a, .as_of = AS_OF_NOW};
    bool ok = cli_time(&c.as_of, a, "as-of", true, error) && worker_load_job(&c.job, a, error);
    ok = ok && positions_check(&c.job, error);
    OpsOptions options = worker_job_options(&c.job);
    ok = ok && worker_read_device(&options, a, error) &&
         guard_run(&options, check_on, &c, NULL, error);
    job_free(&c.job);
    return ok;
}
