#include "daemon/client/views.h"

#include <math.h>
#include <string.h>

#include "base/date.h"
#include "base/grid.h"
#include "daemon/progress.h"
#include "daemon/summary.h"

#define EACH(item, list)                                                                           \
    for (size_t index = 0;                                                                         \
         index < json_array_size(list) && ((item) = json_array_get(list, index)); index++)

static void add_text(Grid *grid, const json_t *object, const char *path) {
    grid_cell(grid, "%s", json_text_at(object, path, "-"));
}

static void add_time(Grid *grid, const json_t *object, const char *path) {
    Time time = json_integer_at(object, path);
    grid_cell(grid, "%s", time ? time_format(time, false).text : "-");
}

static void add_count(Grid *grid, const json_t *object, const char *path) {
    grid_figure(grid, "%.0f", json_figure_at(object, path));
}

static void add_activity(Grid *grid, const json_t *run) {
    Text text = {0};
    if (json_is_object(json_at(run, "progress"))) {
        progress_describe(&text, json_at(run, "progress"));
    }
    grid_cell(grid, "%s", json_text_at(run, "message", text_string(&text)));
    text_free(&text);
}

bool view_runs(const json_t *runs, Error *error) {
    Grid grid = {0};
    const json_t *run = NULL;
    grid_heading(&grid, "run\tjob\tstate\tstep\tqueued (UTC)\ttook\t");
    EACH(run, runs) {
        double took = json_figure_at(run, "ended_at") - json_figure_at(run, "started_at");
        add_count(&grid, run, "id");
        add_text(&grid, run, "job");
        add_text(&grid, run, "state");
        add_count(&grid, run, "step");
        add_time(&grid, run, "queued_at");
        grid_cell(&grid, "%s", isnan(took) ? "-" : span_format(took).text);
        add_activity(&grid, run);
        grid_end_row(&grid);
    }
    return grid_show(&grid, error);
}

bool view_run(const json_t *run, Error *error) {
    json_t *list = json_pack("[O]", run);
    bool ok = list ? view_runs(list, error) : error_memory(error);
    json_decref(list);
    if (ok && json_is_object(json_at(run, "summary"))) {
        putchar('\n');
        ok = summary_print(json_at(run, "summary"), error);
    }
    return ok;
}

static void add_remark(Grid *grid, const json_t *job) {
    const char *fault = json_text_at(job, "error", json_text_at(job, "publication_error", NULL));
    if (fault) {
        grid_cell(grid, "ERROR: %s", fault);
    } else {
        grid_cell(grid, "%s%s%s", json_text_at(job, "model.verdict", ""),
                  json_is_true(json_at(job, "pinned")) ? "; pinned" : "",
                  json_is_true(json_at(job, "baseline")) ? "; publishing the baseline" : "");
    }
}

bool view_jobs(const json_t *jobs, Error *error) {
    Grid grid = {0};
    const json_t *job = NULL;
    grid_heading(&grid,
                 "job\tcheck\tstate\tnext run (UTC)\tforecast from\tmodel\ttrained through\t");
    EACH(job, jobs) {
        add_text(&grid, job, "name");
        grid_cell(&grid, "%s", json_is_true(json_at(job, "check.ok")) ? "ok" : "FAILS");
        add_text(&grid, job,
                 json_is_object(json_at(job, "active_run")) ? "active_run.state"
                                                            : "last_run.state");
        add_time(&grid, job, "next_run_at");
        add_text(&grid, job, "publication.newest");
        add_count(&grid, job, "model.run");
        add_text(&grid, job, "model.trained_through");
        add_remark(&grid, job);
        grid_end_row(&grid);
    }
    return grid_show(&grid, error);
}

bool view_job(const json_t *job, Error *error) {
    json_t *list = json_pack("[O]", job);
    bool ok = list ? view_jobs(list, error) : error_memory(error);
    json_decref(list);
    return ok;
}

bool view_models(const json_t *models, Error *error) {
    Grid grid = {0};
    const json_t *model = NULL;
    grid_heading(&grid, "run\tuse\tmade (UTC)\ttrained through\tskill\tcoverage\t");
    EACH(model, models) {
        add_count(&grid, model, "run");
        grid_cell(&grid, "%s",
                  json_is_true(json_at(model, "pinned"))     ? "pinned"
                  : json_is_true(json_at(model, "current"))  ? "current"
                  : json_is_true(json_at(model, "previous")) ? "previous"
                                                             : "");
        add_time(&grid, model, "ended_at");
        add_text(&grid, model, "trained_through");
        grid_figure(&grid, "%+.1f%%", 100 * json_figure_at(model, "skill"));
        grid_figure(&grid, "%.1f%%", 100 * json_figure_at(model, "coverage"));
        add_text(&grid, model, "reason");
        grid_end_row(&grid);
    }
    return grid_show(&grid, error);
}

bool view_gpus(const json_t *gpus, Error *error) {
    Grid grid = {0};
    const json_t *gpu = NULL;
    grid_heading(&grid, json_array_size(gpus) ? "GPU\tbus\tbusy\tMiB used\tof\t°C\twatts"
                                              : "No GPU was found.");
    EACH(gpu, gpus) {
        add_text(&grid, gpu, "name");
        add_text(&grid, gpu, "bus_id");
        grid_figure(&grid, "%.0f%%", 100 * json_figure_at(gpu, "utilization"));
        grid_figure(&grid, "%.0f", json_figure_at(gpu, "memory_used") / (1 << 20));
        grid_figure(&grid, "%.0f", json_figure_at(gpu, "memory_total") / (1 << 20));
        add_count(&grid, gpu, "temperature");
        add_count(&grid, gpu, "power");
        grid_end_row(&grid);
    }
    return grid_show(&grid, error);
}

static void add_reasons(Grid *grid, const json_t *check) {
    const json_t *reason = NULL;
    EACH(reason, json_at(check, "reasons")) {
        add_text(grid, check, "job");
        add_text(grid, reason, "text");
        grid_end_row(grid);
    }
}

static bool view_reasons(const json_t *jobs, Error *error) {
    Grid grid = {0};
    const json_t *job = NULL;
    EACH(job, jobs) {
        add_reasons(&grid, json_at(job, "check"));
    }
    fputs(grid.text.length ? "\n" : "", stdout);
    return grid_show(&grid, error);
}

bool view_checks(const json_t *checks, Error *error) {
    Grid grid = {0};
    const json_t *check = NULL;
    EACH(check, checks) {
        if (json_is_true(json_at(check, "ok"))) {
            add_text(&grid, check, "job");
            grid_heading(&grid, "ok");
        }
        add_reasons(&grid, check);
    }
    return grid_show(&grid, error);
}

bool view_status(const json_t *status, Error *error) {
    const json_t *runs = json_at(status, "runs");
    const json_t *gpus = json_at(status, "gpus");
    printf("tftd %s, up %s", json_text_at(status, "version", ""),
           span_format(json_figure_at(status, "now") - json_figure_at(status, "started_at")).text);
    if (json_text_at(status, "listen", NULL)) {
        printf(", at http://%s", json_text_at(status, "listen", ""));
    }
    printf("\n\n");
    return view_jobs(json_at(status, "jobs"), error) &&
           view_reasons(json_at(status, "jobs"), error) &&
           (!json_array_size(runs) || (putchar('\n') && view_runs(runs, error))) &&
           (!json_array_size(gpus) || (putchar('\n') && view_gpus(gpus, error)));
}

static bool same_step(const json_t *a, const json_t *b) {
    return json_equal(json_at(a, "symbol"), json_at(b, "symbol")) &&
           json_equal(json_at(a, "step"), json_at(b, "step"));
}

/* The rows come by symbol, step and quantile; a line has all the quantiles of a step. */
bool view_forecast(const json_t *rows, Error *error) {
    Grid grid = {0};
    const json_t *row = NULL;
    text_printf(&grid.text, "symbol\torigin\tstep\ttime\t");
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

/* `figures` are the keys between the time and the status, and end with NULL. */
static bool view_csv(const json_t *rows, const char *const *figures, Error *error) {
    const json_t *row = NULL;
    Text text = {0};
    text_printf(&text, "symbol,origin,step,time");
    for (const char *const *key = figures; *key; key++) {
        text_printf(&text, ",%s", *key);
    }
    text_printf(&text, ",status\n");
    EACH(row, rows) {
        text_csv_field(&text, json_text_at(row, "symbol", ""));
        text_printf(&text, ",%s,%.0f,%s", json_text_at(row, "origin", ""),
                    json_figure_at(row, "step"), json_text_at(row, "time", ""));
        for (const char *const *key = figures; *key; key++) {
            double figure = json_figure_at(row, *key);
            isnan(figure) ? text_printf(&text, ",") : text_printf(&text, ",%.10g", figure);
        }
        text_printf(&text, ",%s\n", json_text_at(row, "status", ""));
    }
    bool ok = text_check(&text, error);
    fputs(ok ? text_string(&text) : "", stdout);
    text_free(&text);
    return ok;
}

bool view_forecast_csv(const json_t *rows, Error *error) {
    return view_csv(rows, (const char *[]){"quantile", "value", NULL}, error);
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

bool view_risk_csv(const json_t *rows, Error *error) {
    return view_csv(rows, (const char *[]){"level", "var", "es", NULL}, error);
}

bool view_scores(const json_t *rows, Error *error) {
    Grid grid = {0};
    const json_t *row = NULL;
    double level = json_figure_at(json_array_get(rows, 0), "var_level");
    if (json_array_size(rows) == 0) {
        return puts("No published forecast has an outcome yet.") >= 0;
    }
    const char *by = json_object_iter_key(json_object_iter(json_array_get(rows, 0)));
    grid_cell(&grid, "%s", by);
    if (isnan(level)) {
        grid_heading(&grid, "outcomes\tloss\tbaseline's\tskill\tcoverage\tbaseline's");
    } else {
        text_printf(&grid.text,
                    "outcomes\tloss\tbaseline's\tskill\tcoverage\tbaseline's\tover %g%% VaR\t",
                    100 * level);
        grid_heading(&grid, "of");
    }
    EACH(row, rows) {
        (json_is_string(json_at(row, by)) ? add_text : add_count)(&grid, row, by);
        add_count(&grid, row, "outcomes");
        grid_figure(&grid, "%#.4g", json_figure_at(row, "loss"));
        grid_figure(&grid, "%#.4g", json_figure_at(row, "baseline_loss"));
        grid_figure(&grid, "%+.1f%%", 100 * json_figure_at(row, "skill"));
        grid_figure(&grid, "%.1f%%", 100 * json_figure_at(row, "coverage"));
        grid_figure(&grid, "%.1f%%", 100 * json_figure_at(row, "baseline_coverage"));
        if (!isnan(level)) {
            add_count(&grid, row, "exceptions");
            add_count(&grid, row, "var_outcomes");
        }
        grid_end_row(&grid);
    }
    return grid_show(&grid, error);
}
