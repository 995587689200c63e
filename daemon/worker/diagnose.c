/* tft bench, gradients and selftest. */
#include <glib.h>

#include "base/file.h"
#include "base/grid.h"
#include "base/log.h"
#include "daemon/worker/commands.h"
#include "forecast/diagnose/bench.h"
#include "forecast/diagnose/gradients.h"
#include "forecast/diagnose/selftest.h"
#include "forecast/diagnose/workload_keys.h"
#include "forecast/train/train.h"

bool command_gradients(const Arguments *arguments, Error *error) {
    DeviceChoice device = {0};
    bool ok = worker_open_device(&device, arguments, (OpsOptions){.device = "cpu"}, error) &&
              gradients_run(device.ops, arguments->operands[0], arguments->operands[1], error);
    device_choice_close(&device);
    return ok;
}

static void add_costs(Grid *grid, const json_t *row, double all_seconds) {
    double seconds = json_figure_at(row, "seconds");
    if (json_at(row, "launches")) {
        grid_figure(grid, "%.0f", json_figure_at(row, "launches"));
        grid_figure(grid, "%.2f", json_figure_at(row, "bytes") / 1e6);
    }
    grid_figure(grid, "%.3f", all_seconds > 0 ? seconds * 1e3 : NAN);
    grid_figure(grid, "%.1f%%", all_seconds > 0 ? 100 * seconds / all_seconds : NAN);
    grid_end_row(grid);
}

static bool print_kernels(const json_t *kernels, double all_seconds, Error *error) {
    Grid grid = {0};
    grid_heading(&grid, "op\tkernel\tlaunches\tMB\tms a step\tshare");
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *row = json_array_get(kernels, i);
        grid_cell(&grid, "%s", json_text_at(row, "op", ""));
        grid_cell(&grid, "%s", json_text_at(row, "kernel", ""));
        add_costs(&grid, row, all_seconds);
    }
    putchar('\n');
    return grid_show(&grid, error);
}

static bool print_profile(const json_t *result, Error *error) {
    json_t *ops = json_at(result, "step.ops");
    const json_t *kernels = json_at(result, "step.kernels");
    const char *name = NULL;
    json_t *op = NULL;
    double total = 0;
    json_object_foreach(ops, name, op) {
        total += json_figure_at(op, "seconds");
    }
    Grid grid = {0};
    grid_heading(&grid, kernels ? "op\tcalls\tlaunches\tMB\tms a step\tshare"
                                : "op\tcalls\tms a step\tshare");
    json_object_foreach(ops, name, op) {
        grid_cell(&grid, "%s", name);
        grid_figure(&grid, "%.0f", json_figure_at(op, "calls"));
        add_costs(&grid, op, total);
    }
    putchar('\n');
    if (!grid_show(&grid, error)) {
        return false;
    }
    if (total > 0) {
        printf("all: %.3f ms, summed over %s\n", total * 1e3, kernels ? "launches" : "threads");
    }
    return !kernels || print_kernels(kernels, total, error);
}

static void print_speeds(const json_t *result) {
    static const char *const phases[] = {"training", "prediction"};
    for (int i = 0; i < 2; i++) {
        const json_t *rates = json_at(result, phases[i]);
        printf("%-11s %.0f windows/s (%.0f to %.0f)\n", phases[i], json_figure_at(rates, "median"),
               json_figure_at(rates, "lowest"), json_figure_at(rates, "highest"));
    }
    if (isnan(json_figure_at(result, "gemm_ceiling"))) {
        return;
    }
    double flops = 2 * json_figure_at(result, "step.multiply_adds") *
                   json_figure_at(result, "training.median") / json_figure_at(result, "batch");
    printf("products    %.0f GFLOP/s in training, %.0f%% of the fastest GEMM's %.0f\n", flops / 1e9,
           100 * flops / json_figure_at(result, "gemm_ceiling"),
           json_figure_at(result, "gemm_ceiling") / 1e9);
}

static bool print_bench(const json_t *result, Error *error) {
    printf("%s on %s: %.0f parameters, batch %.0f\n", json_text_at(result, "workload", ""),
           json_text_at(result, "device", ""), json_figure_at(result, "parameters"),
           json_figure_at(result, "batch"));
    if (isnan(json_figure_at(result, "training.median"))) {
        printf("speed       not measured; --duration asks for it\n");
    } else {
        print_speeds(result);
    }
    if (json_at(result, "launches")) {
        printf("a step      %.0f launches, %.1f MB read and written, %s LSTM\n",
               json_figure_at(result, "launches"), json_figure_at(result, "bytes") / 1e6,
               json_text_at(result, "lstm", ""));
    }
    printf("memory      %.0f MB at most\n", json_figure_at(result, "peak_memory") / 1e6);
    printf("in steps    %.0f layout copies, %.0f allocations\n",
           json_figure_at(result, "step.layout_copies"),
           json_figure_at(result, "step.allocations"));
    return json_object_size(json_at(result, "step.ops")) == 0 || print_profile(result, error);
}

static bool open_for_bench(DeviceChoice *device, const Job *job, const Arguments *a, Error *error) {
    OpsOptions options = worker_job_options(job);
    options.profile = cli_flag(a, "profile");
    return worker_open_device(device, a, options, error);
}

static json_t *bench_workload(DeviceChoice *device, Job *job, const Arguments *a, double seconds,
                              Error *error) {
    const char *assignments[MAX_OPTIONS_GIVEN];
    int count = cli_all(assignments, a, "set");
    Workload workload = workload_named(a->operands[0]);
    bool ok = workload_set(&workload, job, assignments, count, error) &&
              open_for_bench(device, job, a, error);
    if (!ok) {
        return NULL;
    }
    workload_fill(&workload);
    json_t *result = bench_run(device, &workload, seconds, error);
    workload_empty(&workload);
    return result;
}

static json_t *bench_job(DeviceChoice *device, Job *job, const Arguments *a, double seconds,
                         Error *error) {
    if (!path_exists(a->operands[0])) {
        error_input(error, "%s is neither a job's file nor a workload (%s)", a->operands[0],
                    workload_names());
        return NULL;
    }
    bool ok = worker_load_job(job, a, error) && open_for_bench(device, job, a, error);
    return ok ? train_bench(device, job, a->operands[0], seconds, error) : NULL;
}

bool command_bench(const Arguments *a, Error *error) {
    double seconds = BENCH_DEFAULT_SECONDS;
    if (!cli_span(&seconds, a, "duration", error)) {
        return false;
    }
    Job job = {0};
    DeviceChoice device = {0};
    json_t *result = (workload_exists(a->operands[0]) ? bench_workload : bench_job)(
        &device, &job, a, seconds, error);
    device_choice_close(&device);
    job_free(&job);
    return worker_finish(result, a, print_bench, error);
}

#define CHECK_FORMAT "%-31s %-9s %8s %8s  %s%s"

static void print_devices(const char *device, const char *reference, const char *versions) {
    printf("%s against %s%s%s\n", device, reference, *versions ? ", with " : "", versions);
    printf(CHECK_FORMAT "\n", "check", "precision", "error", "allowed", "result", "");
}

static char *format_check(const json_t *check) {
    const char *failure = json_text_at(check, "failure", NULL);
    g_autofree char *worst = g_strdup_printf("%.1e", json_figure_at(check, "error"));
    g_autofree char *allowed = g_strdup_printf("%.0e", json_figure_at(check, "allowed"));
    g_autofree char *why = failure ? g_strconcat(": ", failure, NULL) : g_strdup("");
    return g_strdup_printf(CHECK_FORMAT, json_text_at(check, "name", ""),
                           json_text_at(check, "precision", ""), failure ? "-" : worst, allowed,
                           json_is_true(json_at(check, "passed")) ? "ok" : "FAILED", why);
}

static void print_check(const json_t *check) {
    g_autofree char *line = format_check(check);
    puts(line);
    fflush(stdout);
}

/* With --json the output is the result alone, so the lines go to the log. */
static void log_devices(const char *device, const char *reference, const char *versions) {
    log_info("%s against %s%s%s", device, reference, *versions ? ", with " : "", versions);
}

static void log_check(const json_t *check) {
    g_autofree char *line = format_check(check);
    log_info("%s", line);
}

bool command_selftest(const Arguments *a, Error *error) {
    bool as_json = cli_flag(a, "json");
    SelftestRequest request = {.options = {.device = "auto"},
                               .full = cli_flag(a, "full"),
                               .on_start = as_json ? log_devices : print_devices,
                               .on_check = as_json ? log_check : print_check};
    if (!worker_read_device(&request.options, a, error)) {
        return false;
    }
    json_t *result = selftest_run(&request, error);
    int failed = (int)json_integer_at(result, "failed");
    bool ok = result && (!as_json || json_print(result, error));
    json_decref(result);
    return ok && (failed == 0 ||
                  error_set(error, "%d checks failed; do not train on this device", failed));
}
