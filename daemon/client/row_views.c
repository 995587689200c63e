#include "daemon/client/row_views.h"

#include <math.h>

#include "daemon/client/cells.h"

static bool same_step(const json_t *a, const json_t *b) {
    return json_equal(json_at(a, "symbol"), json_at(b, "symbol")) &&
           json_equal(json_at(a, "step"), json_at(b, "step"));
}

/* The rows come by symbol, step and quantile; a line has all the quantiles of a step. */
bool view_forecast(const json_t *rows, Error *error) {
    Grid grid = {0};
    const json_t *row = NULL;
    grid_cell(&grid, "symbol");
    grid_cell(&grid, "origin");
    grid_cell(&grid, "step");
    grid_cell(&grid, "time");
    EACH(row, rows) {
        if (same_step(row, json_array_get(rows, 0))) {
            grid_figure(&grid, "%g%%", 100 * json_figure_at(row, "quantile"));
        }
    }
    grid_heading(&grid, "status");
    EACH(row, rows) {
        if (!same_step(row, json_array_get(rows, index - 1))) {
            add_text(&grid, row, "symbol");
            add_text(&grid, row, "origin");
            add_count(&grid, row, "step");
            add_text(&grid, row, "time");
        }
        grid_figure(&grid, "%#.6g", json_figure_at(row, "value"));
        if (!same_step(row, json_array_get(rows, index + 1))) {
            add_text(&grid, row, "status");
            grid_end_row(&grid);
        }
    }
    return grid_show(&grid, error);
}

bool view_risk(const json_t *rows, Error *error) {
    Grid grid = {0};
    const json_t *row = NULL;
    grid_heading(&grid, "symbol\torigin\tstep\ttime\tlevel\tVaR\tES\tstatus");
    EACH(row, rows) {
        add_text(&grid, row, "symbol");
        add_text(&grid, row, "origin");
        add_count(&grid, row, "step");
        add_text(&grid, row, "time");
        grid_figure(&grid, "%g%%", 100 * json_figure_at(row, "level"));
        grid_figure(&grid, "%.2f%%", 100 * json_figure_at(row, "var"));
        grid_figure(&grid, "%.2f%%", 100 * json_figure_at(row, "es"));
        add_text(&grid, row, "status");
        grid_end_row(&grid);
    }
    return grid_show(&grid, error);
}

bool view_book(const json_t *rows, Error *error) {
    Grid grid = {0};
    const json_t *row = NULL;
    grid_heading(&grid, "book\torigin\tstep\ttime\tlevel\tsymbol\tvalue\tVaR\tES\tstatus");
    EACH(row, rows) {
        add_text(&grid, row, "book");
        add_text(&grid, row, "origin");
        add_count(&grid, row, "step");
        add_text(&grid, row, "time");
        grid_figure(&grid, "%g%%", 100 * json_figure_at(row, "level"));
        grid_cell(&grid, "%s", json_text_at(row, "symbol", "(all)"));
        grid_figure(&grid, "%.2f", json_figure_at(row, "value"));
        grid_figure(&grid, "%.2f", json_figure_at(row, "var"));
        grid_figure(&grid, "%.2f", json_figure_at(row, "es"));
        add_text(&grid, row, "status");
        grid_end_row(&grid);
    }
    return grid_show(&grid, error);
}

void view_csv_heading(const char *const *columns) {
    for (const char *const *column = columns; *column; column++) {
        printf("%s%c", *column, column[1] ? ',' : '\n');
    }
}

void view_csv_rows(const json_t *rows, const char *const *columns) {
    const json_t *row = NULL;
    Text line = {0};
    EACH(row, rows) {
        for (const char *const *column = columns; *column; column++) {
            const json_t *value = json_object_get(row, *column);
            if (json_is_string(value)) {
                text_csv_field(&line, json_string_value(value));
            } else if (json_is_number(value)) {
                text_printf(&line, "%.10g", json_number_value(value));
            }
            text_printf(&line, "%c", column[1] ? ',' : '\n');
        }
        fputs(text_string(&line), stdout);
        text_clear(&line);
    }
    text_free(&line);
}

/* The first row that has the member, or NULL. */
static const json_t *first_with(const json_t *rows, const char *key) {
    const json_t *row = NULL;
    EACH(row, rows) {
        if (json_is_number(json_object_get(row, key))) {
            return row;
        }
    }
    return NULL;
}

static void add_losses(Grid *grid, const json_t *row) {
    add_count(grid, row, "outcomes");
    grid_figure(grid, "%#.4g", json_figure_at(row, "loss"));
    grid_figure(grid, "%#.4g", json_figure_at(row, "baseline_loss"));
    grid_figure(grid, "%+.1f%%", 100 * json_figure_at(row, "skill"));
    grid_figure(grid, "%.1f%%", 100 * json_figure_at(row, "coverage"));
    grid_figure(grid, "%.1f%%", 100 * json_figure_at(row, "baseline_coverage"));
}

bool view_scores(const json_t *rows, Error *error) {
    static const char *const loss_headings[] = {"outcomes", "loss",       "baseline's", "skill",
                                                "coverage", "baseline's", NULL};
    if (json_array_size(rows) == 0) {
        puts("No published forecast has an outcome yet.");
        return true;
    }
    const char *by = json_object_iter_key(json_object_iter(json_array_get(rows, 0)));
    const json_t *with_var = first_with(rows, "var_level");
    bool has_losses = first_with(rows, "outcomes");
    bool has_zones = first_with(rows, "zone_exceptions");
    const json_t *row = NULL;
    Grid grid = {0};
    grid_cell(&grid, "%s", by);
    for (const char *const *heading = loss_headings; has_losses && *heading; heading++) {
        grid_cell(&grid, "%s", *heading);
    }
    if (with_var) {
        grid_cell(&grid, "over %g%% VaR", 100 * json_figure_at(with_var, "var_level"));
        grid_cell(&grid, "of");
        grid_cell(&grid, "at step");
    }
    if (has_zones) {
        grid_cell(&grid, "Basel zone");
        grid_cell(&grid, "in the latest 250 days");
    }
    grid_end_row(&grid);
    EACH(row, rows) {
        (json_is_string(json_at(row, by)) ? add_text : add_count)(&grid, row, by);
        if (has_losses) {
            add_losses(&grid, row);
        }
        if (with_var) {
            add_count(&grid, row, "exceptions");
            add_count(&grid, row, "var_outcomes");
            add_count(&grid, row, "var_step");
        }
        if (has_zones) {
            add_text(&grid, row, "zone");
            add_count(&grid, row, "zone_exceptions");
        }
        grid_end_row(&grid);
    }
    return grid_show(&grid, error);
}
