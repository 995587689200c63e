#include "forecast/diagnose/selftest.h"

#include <assert.h>
#include <glib.h>

#include "base/macros.h"
#include "forecast/diagnose/agreement.h"
#include "forecast/diagnose/child.h"
#include "forecast/diagnose/device_choice.h"

/* Tiny; odd; whole vectors, in several blocks; more than 1,024 columns; more than 65,535 rows, and
 * windows. Then the real ones. */
static const CaseSize sizes[] = {{1, 1, 2},      {7, 5, 37},    {9, 31, 40},
                                 {2, 2, 1030},   {1, 65600, 3}, {69, 128, 32},
                                 {257, 64, 160}, {70, 32, 256}, {192, 1024, 128}};
static const char *const workloads[] = {"daily", "volatility", "wide", "electricity"};

enum { THIN_SIZES = 5, SMALL_BATCH = 8, MOST_CHECKS = 128 };

typedef enum Subject { SUBJECT_OP, SUBJECT_STEPS, SUBJECT_FORECASTS } Subject;

typedef struct Check {
    char name[64];
    Subject subject;
    const OpCase *op;
    const char *workload;
    Precision precision;
    double worst;
    Error failure; /* why it has no result */
} Check;

/* It lies in memory that the processes share. */
typedef struct Selftest {
    const SelftestRequest *request;
    DeviceInfo device, reference;
    Check checks[MOST_CHECKS];
    int count, done;
} Selftest;

static void plan_check(Selftest *test, Check check, const char *prefix, const char *name) {
    assert(test->count < MOST_CHECKS);
    g_snprintf(check.name, sizeof check.name, "%s%s", prefix, name);
    test->checks[test->count++] = check;
}

static void plan_checks(Selftest *test, Precision precision) {
    for (const OpCase *op = op_cases; op->name; op++) {
        if (precision == PRECISION_FP32 || op->multiplies) {
            plan_check(test, (Check){.op = op, .precision = precision}, "", op->name);
        }
    }
    for (int i = 0; i < (test->request->full ? COUNT_OF(workloads) : 1); i++) {
        Check check = {.workload = workloads[i], .precision = precision};
        check.subject = SUBJECT_FORECASTS;
        plan_check(test, check, "forecasts of ", workloads[i]);
        check.subject = SUBJECT_STEPS;
        plan_check(test, check, "steps of ", workloads[i]);
    }
}

static Ops *open_reference(const Selftest *test, Error *error) {
    return ops_open(&(OpsOptions){.plain = test->device.device == DEVICE_CPU}, error);
}

static Ops *open_tested(const Selftest *test, Precision precision, Pulse *pulse, Error *error) {
    g_autofree char *address = g_strdup_printf("cuda:%d", test->device.index);
    OpsOptions options = {.device = test->device.device == DEVICE_CPU ? "cpu" : address,
                          .threads = test->request->options.threads,
                          .precision = precision,
                          .pulse = pulse};
    return ops_open(&options, error);
}

/* The reduced precision is whatever the device gives when it is asked for bf16. */
static bool plan(void *context, Pulse *pulse, Error *error) {
    Selftest *test = context;
    OpsOptions options = test->request->options;
    options.precision = PRECISION_BF16;
    options.pulse = pulse;
    DeviceChoice choice;
    bool ok = device_choice_open(&choice, &options, error);
    if (ok) {
        test->device = *ops_info(choice.ops);
    }
    device_choice_close(&choice);
    Ops *reference = ok ? open_reference(test, error) : NULL;
    if (!reference) {
        return false;
    }
    test->reference = *ops_info(reference);
    ops_close(reference);
    plan_checks(test, PRECISION_FP32);
    if (test->device.precision != PRECISION_FP32) {
        plan_checks(test, test->device.precision);
    }
    return true;
}

static bool measure(Check *check, Pair pair, bool full) {
    if (check->subject == SUBJECT_OP) {
        bool ok = true;
        for (int i = 0; ok && i < (full ? COUNT_OF(sizes) : THIN_SIZES); i++) {
            ok = agreement_of_op(&check->worst, pair, check->op, sizes[i], &check->failure);
        }
        return ok;
    }
    Workload workload = workload_named(check->workload);
    if (!full) {
        workload.batch = workload.validated_windows = SMALL_BATCH;
    }
    if (check->subject == SUBJECT_STEPS) {
        return agreement_of_steps(&check->worst, pair, &workload, &check->failure);
    }
    return agreement_of_forecasts(&check->worst, pair, &workload, &check->failure);
}

static double allowed_in(const Check *check) {
    const Allowance *allowance = &agreement_allowances[check->precision];
    if (check->subject == SUBJECT_OP) {
        return allowance->op;
    }
    return check->subject == SUBJECT_STEPS ? allowance->step : allowance->forecast;
}

static bool has_passed(const Check *check) {
    return check->failure.kind == ERROR_NONE && check->worst <= allowed_in(check);
}

static json_t *describe(const Check *check) {
    bool ran = check->failure.kind == ERROR_NONE;
    json_t *json = json_pack("{ss ss so sf sb}", "name", check->name, "precision",
                             agreement_allowances[check->precision].name, "error",
                             json_figure(ran ? check->worst : NAN), "allowed", allowed_in(check),
                             "passed", has_passed(check));
    if (!ran) {
        json_put(&json, "failure", json_text(check->failure.message));
    }
    return json;
}

static void end_check(Selftest *test) {
    json_t *check = describe(&test->checks[test->done++]);
    test->request->on_check(check);
    json_decref(check);
}

/* Runs checks until the precision changes or one cannot be run, since a failure sticks. */
static bool run_on_one_device(Selftest *test, Pulse *pulse, Error *error) {
    Precision precision = test->checks[test->done].precision;
    Pair pair = {.reference = open_reference(test, error)};
    if (pair.reference) {
        pair.tested = open_tested(test, precision, pulse, error);
    }
    bool opened = pair.tested != NULL;
    for (bool ran = opened;
         ran && test->done < test->count && test->checks[test->done].precision == precision;) {
        ran = measure(&test->checks[test->done], pair, test->request->full);
        end_check(test);
    }
    ops_close(pair.reference);
    ops_close(pair.tested);
    return opened;
}

/* Fails if the device cannot be opened, as it cannot be again after a sticky error. */
static bool run_the_rest(void *context, Pulse *pulse, Error *error) {
    Selftest *test = context;
    while (test->done < test->count) {
        if (!run_on_one_device(test, pulse, error)) {
            return false;
        }
    }
    return true;
}

static void run_checks(Selftest *test) {
    while (test->done < test->count) {
        int before = test->done;
        Error error;
        ChildEnd end = child_run(run_the_rest, test, NULL, &error);
        bool only_reopening = end == CHILD_FAILED && test->done > before;
        if (test->done < test->count && !only_reopening) {
            test->checks[test->done].failure = error;
            end_check(test);
        }
    }
}

static json_t *describe_all(const Selftest *test) {
    json_t *checks = json_array();
    int failed = 0;
    for (int i = 0; i < test->count; i++) {
        json_push(&checks, describe(&test->checks[i]));
        failed += !has_passed(&test->checks[i]);
    }
    return json_pack("{ss ss ss si so}", "device", test->device.name, "versions",
                     test->device.versions, "reference", test->reference.name, "failed", failed,
                     "checks", checks);
}

json_t *selftest_run(const SelftestRequest *request, Error *error) {
    Selftest *test = child_share(sizeof *test);
    test->request = request;
    json_t *result = NULL;
    if (child_run(plan, test, NULL, error) == CHILD_SUCCEEDED) {
        request->on_start(test->device.name, test->reference.name, test->device.versions);
        run_checks(test);
        result = describe_all(test);
    }
    child_unshare(test, sizeof *test);
    return result;
}
