#include "daemon/client/views.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "base/date.h"
#include "daemon/client/cells.h"
#include "daemon/progress.h"
#include "daemon/summary.h"

static void add_time(Grid *grid, const json_t *object, const char *path) {
    Time time = json_integer_at(object, path);
    grid_cell(grid, "%s", time ? time_format(time, false).text : "-");
}

static void add_changes(Grid *grid, const json_t *run) {
    g_autoptr(GString) text = g_string_new(NULL);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_at(run, "changes"), key, value) {
        char *dumped = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
        g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", key,
                               json_is_string(value) ? json_string_value(value) : dumped);
        free(dumped);
    }
    grid_cell(grid, "%s", text->len ? text->str : "-");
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
    grid_heading(&grid, "run\tjob\tstate\tstep\tqueued (UTC)\ttook\tvalidation loss\tchanged\t");
    EACH(run, runs) {
        double took = json_figure_at(run, "ended_at") - json_figure_at(run, "started_at");
        add_count(&grid, run, "id");
        add_text(&grid, run, "job");
        add_text(&grid, run, "state");
        add_count(&grid, run, "step");
        add_time(&grid, run, "queued_at");
        grid_cell(&grid, "%s", isnan(took) ? "-" : span_format(took).text);
        grid_figure(&grid, "%#.5g", json_figure_at(run, "validation_loss"));
        add_changes(&grid, run);
        add_activity(&grid, run);
        grid_end_row(&grid);
    }
    return grid_show(&grid, error);
}

bool view_run(const json_t *run, Error *error) {
    json_auto_t *list = json_pack("[O]", run);
    bool ok = view_runs(list, error);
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
    json_auto_t *list = json_pack("[O]", job);
    return view_jobs(list, error);
}

static const char *use_of(const json_t *model) {
    static const char *const uses[] = {"pinned", "current", "previous"};
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        if (json_is_true(json_object_get(model, uses[i]))) {
            return uses[i];
        }
    }
    return "";
}

bool view_models(const json_t *models, Error *error) {
    Grid grid = {0};
    const json_t *model = NULL;
    grid_heading(&grid, "run\tuse\tmade (UTC)\ttrained through\tskill\tcoverage\t");
    EACH(model, models) {
        add_count(&grid, model, "run");
        grid_cell(&grid, "%s", use_of(model));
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
    if (grid.text.length > 0) {
        putchar('\n');
    }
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
    bool ok = view_jobs(json_at(status, "jobs"), error);
    ok = ok && view_reasons(json_at(status, "jobs"), error);
    if (ok && json_array_size(runs) > 0) {
        putchar('\n');
        ok = view_runs(runs, error);
    }
    if (ok && json_array_size(gpus) > 0) {
        putchar('\n');
        ok = view_gpus(gpus, error);
    }
    return ok;
}

bool view_receipt(const json_t *receipt, Error *error) {
    (void)error;
    const char *reply = json_text_at(receipt, "reply", "");
    printf("The notice was delivered");
    if (json_integer_at(receipt, "status")) {
        printf(", with status %.0f", json_figure_at(receipt, "status"));
    }
    printf(".%s%s\n", *reply ? " The reply: " : "", reply);
    return true;
}
