#include "daemon/summary.h"

#include <math.h>
#include <string.h>

#include "base/date.h"
#include "base/grid.h"
#include "base/macros.h"

static void add_dates(Grid *grid, const json_t *report, const char *name, bool with_sharpe) {
    const json_t *score = json_at(report, name);
    if (!score) {
        return;
    }
    grid_cell(grid, "%s", name);
    grid_figure(grid, "%.0f", json_figure_at(score, "windows"));
    grid_figure(grid, "%#.4g", json_figure_at(score, "loss.model"));
    grid_figure(grid, "%#.4g", json_figure_at(score, "loss.baseline"));
    grid_figure(grid, "%#.4g", json_figure_at(score, "loss.naive"));
    grid_figure(grid, "%+.1f%%", 100 * json_figure_at(score, "skill"));
    grid_figure(grid, "%.3f", json_figure_at(score, "diebold_mariano.p"));
    grid_figure(grid, "%.1f%%", 100 * json_figure_at(score, "coverage"));
    if (with_sharpe) {
        grid_figure(grid, "%.2f", json_figure_at(score, "sharpe"));
        grid_figure(grid, "%.2f", json_figure_at(score, "baseline_sharpe"));
    }
    grid_end_row(grid);
}

static void print_training(const json_t *training) {
    printf("Kept step %.0f of %.0f, after %s", json_figure_at(training, "best_step"),
           json_figure_at(training, "steps"),
           span_format(json_figure_at(training, "seconds")).text);
    if (!isnan(json_figure_at(training, "windows_per_second"))) {
        printf(" at %.0f windows/s", json_figure_at(training, "windows_per_second"));
    }
    printf("; %s through %s%s.\n",
           json_is_true(json_at(training, "refitted")) ? "refitted" : "trained",
           json_text_at(training, "trained_through", "?"),
           json_is_true(json_at(training, "calibrated")) ? "; calibrated" : "");
    if (json_integer_at(training, "best_step") == 0) {
        puts("No step did enough better on the validation dates than where training began.");
    }
    if (json_text_at(training, "refit_skipped", NULL)) {
        printf("There is no refit, as %s.\n", json_text_at(training, "refit_skipped", ""));
    }
    if (json_integer_at(training, "skipped_steps") > 0) {
        printf("%.0f steps were skipped, as their gradients were not finite.\n",
               json_figure_at(training, "skipped_steps"));
    }
}

static void print_rivals(const json_t *rivals) {
    for (size_t i = 1; i < json_array_size(rivals); i++) {
        const json_t *rival = json_array_get(rivals, i);
        double p = json_figure_at(rival, "p");
        printf("Against %s: %+.2f%% (p %s %.3f).\n", json_text_at(rival, "name", ""),
               100 * json_figure_at(rival, "skill"), p < 0.001 ? "<" : "=", p < 0.001 ? 0.001 : p);
    }
}

static void print_extremes(const json_t *rows, const char *by) {
    double least = NAN;
    double most = NAN;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        least = fmin(least, json_figure_at(json_array_get(rows, i), "coverage"));
        most = fmax(most, json_figure_at(json_array_get(rows, i), "coverage"));
    }
    if (json_array_size(rows) > 1 && !isnan(least)) {
        printf("By %s, %.1f%% to %.1f%% were inside.\n", by, 100 * least, 100 * most);
    }
}

/* At the first row's step and the highest level. */
static void add_exceptions(json_t *list, const char *name, bool of_books, const json_t *rows) {
    double level = 0;
    double observations = 0;
    double exceptions = 0;
    int zoned = 0;
    int red_now = 0;
    int red_ever = 0;
    int64_t step = json_integer_at(json_array_get(rows, 0), "step");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        level = fmax(level, json_figure_at(json_array_get(rows, i), "level"));
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (json_figure_at(row, "level") == level && json_integer_at(row, "step") == step &&
            !json_integer_at(row, "year")) {
            observations += json_figure_at(row, "observations");
            exceptions += json_figure_at(row, "exceptions");
            zoned += json_is_string(json_at(row, "zone"));
            red_now += strcmp(json_text_at(row, "zone", ""), "red") == 0;
            red_ever += strcmp(json_text_at(row, "worst_zone", ""), "red") == 0;
        }
    }
    if (observations > 0) {
        json_array_append_new(list, json_pack("{ss sb sf sI sf si si si}", "name", name, "of_books",
                                              of_books, "level", level, "step", (json_int_t)step,
                                              "rate", exceptions / observations, "zoned", zoned,
                                              "red_now", red_now, "red_ever", red_ever));
    }
}

json_t *summary_exceptions(const json_t *report) {
    static const struct {
        const char *rows, *rivals;
        bool of_books;
    } parts[] = {{"books", "book_rivals", true}, {"risk", "risk_rivals", false}};
    json_t *list = json_array();
    for (int p = 0; p < COUNT_OF(parts); p++) {
        const json_t *rivals = json_at(report, parts[p].rivals);
        add_exceptions(list, "the model", parts[p].of_books, json_at(report, parts[p].rows));
        for (size_t i = 0; i < json_array_size(rivals); i++) {
            const json_t *rival = json_array_get(rivals, i);
            add_exceptions(list, json_text_at(rival, "name", ""), parts[p].of_books,
                           json_at(rival, parts[p].rows));
        }
    }
    return list;
}

static void print_exceptions(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *row = json_array_get(list, i);
        printf("%s%g%% VaR at step %.0f, %s: %.2f%% exceptions",
               json_is_true(json_at(row, "of_books")) ? "The books' " : "",
               100 * json_figure_at(row, "level"), json_figure_at(row, "step"),
               json_text_at(row, "name", ""), 100 * json_figure_at(row, "rate"));
        if (json_integer_at(row, "zoned") > 0) {
            printf("; of %.0f, %.0f are in Basel's red zone and %.0f have been",
                   json_figure_at(row, "zoned"), json_figure_at(row, "red_now"),
                   json_figure_at(row, "red_ever"));
        }
        puts(".");
    }
    if (json_array_size(list) > 0) {
        putchar('\n');
    }
}

bool summary_print(const json_t *report, Error *error) {
    Grid grid = {0};
    char heading[160];
    double nominal = json_figure_at(report, "test.nominal_coverage");
    json_t *kept = json_at(report, "exceptions");
    json_auto_t *exceptions = kept ? json_incref(kept) : summary_exceptions(report);
    bool with_sharpe =
        !isnan(json_figure_at(report, "test.sharpe")) && json_array_size(exceptions) == 0;
    print_exceptions(exceptions);
    snprintf(heading, sizeof heading,
             "dates\twindows\tloss\t%.8s\tnaive\tskill\tp\tinside %.4g%%%s",
             json_text_at(report, "baseline", "baseline"), 100 * nominal,
             with_sharpe ? "\tSharpe\tbaseline's" : "");
    grid_heading(&grid, heading);
    add_dates(&grid, report, "validation", with_sharpe);
    add_dates(&grid, report, "test", with_sharpe);
    bool ok = grid_show(&grid, error);
    printf("\nVerdict: %s.\n", json_text_at(report, "verdict", "none"));
    print_rivals(json_at(report, "test.rivals"));
    print_extremes(json_at(report, "test.by_year"), "year");
    print_extremes(json_at(report, "test.by_symbol"), "symbol");
    if (json_at(report, "training")) {
        print_training(json_at(report, "training"));
    }
    return ok;
}
