#include "forecast/diagnose/selftest.h"

#include "base/macros.h"
#include "base/memory.h"
#include "forecast/diagnose/workload.h"
#include "ops/op_cases.h"

/* Relative L2 errors. A gradient of zeros scores 1. */
static const struct {
    const char *name;
    double op, step;
} allowances[] = {
    [PRECISION_FP32] = {.name = "fp32", .op = 1e-4, .step = 2e-3},
    [PRECISION_TF32] = {.name = "tf32", .op = 1e-2, .step = 5e-2},
    [PRECISION_BF16] = {.name = "bf16", .op = 1e-2, .step = 5e-2},
};

/* Tiny; odd; more than 1,024 columns; more than 65,535 rows, and windows. Then the real ones. */
static const CaseSize sizes[] = {{1, 1, 2},     {7, 5, 37},     {2, 2, 1030},  {1, 65600, 3},
                                 {69, 128, 32}, {257, 64, 160}, {70, 32, 256}, {192, 1024, 128}};
static const char *const workloads[] = {"daily", "volatility", "wide", "electricity"};

enum { THIN_SIZES = 4, SMALL_BATCH = 8, SIDES = 2, TIMED_STEPS = 5 };

/* The two devices, with the reference first. */
typedef struct Pair {
    Ops *ops[SIDES];
    OpsOptions options; /* of the second */
    Precision precision;
    json_t *checks;
    int failed;
} Pair;

static double element(const float *values, DType type, int64_t i) {
    return type == DTYPE_I32 ? (double)((const int32_t *)values)[i] : values[i];
}

/* A tensor from each device, on the host. */
typedef struct Results {
    float *values[SIDES];
    DType type;
} Results;

static bool fetch(Results *results, const Pair *pair, Tensor reference, Tensor tested,
                  Error *error) {
    const Tensor tensors[SIDES] = {reference, tested};
    int64_t count = tensor_count(reference);
    *results = (Results){.type = reference.type};
    for (int i = 0; i < SIDES; i++) {
        if (!MEMORY_NEW(results->values[i], count, error) ||
            !ops_download(pair->ops[i],
                          tensor_wrap(results->values[i], results->type, SHAPE(count)), tensors[i],
                          error)) {
            return false;
        }
    }
    return true;
}

static void results_free(Results *results) {
    free(results->values[0]);
    free(results->values[1]);
}

/* The sums of squares over a range, of the reference and of the difference from it. */
typedef struct Squares {
    double size, difference;
} Squares;

/* A NaN must be in both or in neither. */
static Squares squares_of(const Results *results, int64_t first, int64_t count) {
    Squares sums = {.size = 1e-12};
    for (int64_t i = first; i < first + count; i++) {
        double want = element(results->values[0], results->type, i);
        double got = element(results->values[1], results->type, i);
        sums.difference += isnan(want) != isnan(got) ? INFINITY
                           : isnan(want)             ? 0
                                                     : (got - want) * (got - want);
        sums.size += isnan(want) ? 0 : want * want;
    }
    return sums;
}

static void raise_worst(double *worst, Squares sums) {
    *worst = fmax(*worst, isnan(sums.difference) ? INFINITY : sqrt(sums.difference / sums.size));
}

static bool compare(double *worst, const Pair *pair, Tensor reference, Tensor tested,
                    Error *error) {
    Results results;
    bool ok = fetch(&results, pair, reference, tested, error);
    if (ok) {
        raise_worst(worst, squares_of(&results, 0, tensor_count(reference)));
    }
    results_free(&results);
    return ok;
}

static bool compare_case(double *worst, const Pair *pair, const OpCase *kind, CaseSize size,
                         Error *error) {
    CaseRun runs[SIDES] = {{pair->ops[0], size}, {pair->ops[1], size}};
    bool ok = true;
    for (int i = 0; ok && i < SIDES; i++) {
        kind->run(&runs[i]);
        ok = ops_status(pair->ops[i], error);
    }
    for (int i = 0; ok && i < runs[0].count; i++) {
        ok = runs[0].opaque[i] ||
             compare(worst, pair, runs[0].tensors[i], runs[1].tensors[i], error);
    }
    op_cases_free(&runs[0]);
    op_cases_free(&runs[1]);
    return ok;
}

/* Each weight's gradient is judged by itself, or a fault in a small one would be lost among the
 * large; but as if it were at least a hundredth of the whole, or rounding would condemn it. */
static bool compare_gradients(double *worst, const Pair *pair, const Rig rigs[SIDES],
                              Error *error) {
    const Engine *reference = rigs[0].trainer->engine;
    const Engine *tested = rigs[1].trainer->engine;
    const Params *params = &rigs[0].network->params;
    Results results;
    bool ok = fetch(&results, pair, reference->gradient, tested->gradient, error);
    double least = ok ? 1e-4 * squares_of(&results, 0, params_size(params)).size : 0;
    for (int64_t i = 0; ok && i < params->count; i++) {
        Tensor view = params_view(params, params->weights[i].param, reference->gradient);
        Squares sums = squares_of(&results, view.offset, tensor_count(view));
        sums.size = fmax(sums.size, least);
        raise_worst(worst, sums);
    }
    results_free(&results);
    return ok && compare(worst, pair, engine_loss(reference), engine_loss(tested), error);
}

/* A GPU makes its first step as it is and its second from a graph. Both are step 0 here, so the
 * reference takes only one. */
static bool compare_first_steps(double *worst, const Pair *pair, Rig rigs[SIDES], Error *error) {
    trainer_step(rigs[0].trainer);
    trainer_step(rigs[1].trainer);
    if (!compare_gradients(worst, pair, rigs, error) || !rig_rewind(&rigs[1], error)) {
        return false;
    }
    ops_zero(pair->ops[1], &(ZeroArgs){rigs[1].trainer->engine->gradient});
    trainer_step(rigs[1].trainer);
    return compare_gradients(worst, pair, rigs, error);
}

static void take_step(Ops *ops, void *trainer) {
    (void)ops;
    trainer_step(trainer);
}

/* The fastest of a few, or of fewer if they are slow. */
static double time_step(Trainer *trainer) {
    double fastest = INFINITY;
    double spent = 0;
    for (int i = 0; i < TIMED_STEPS && spent < 0.5; i++) {
        double seconds = ops_time(trainer->ops, take_step, trainer);
        fastest = fmin(fastest, seconds);
        spent += seconds;
    }
    return fastest;
}

static bool compare_steps(double *worst, StepTimes *times, const Pair *pair, Workload workload,
                          Error *error) {
    /* A label that lay between the two devices' forecasts would flip the sign of its gradient. */
    workload.label_margin = 10;
    Rig rigs[SIDES] = {0};
    bool ok = workload_fill(&workload, error) &&
              rig_open(&rigs[0], pair->ops[0], &workload, error) &&
              rig_open(&rigs[1], pair->ops[1], &workload, error);
    ok = ok && compare_first_steps(worst, pair, rigs, error);
    if (ok && times) {
        *times = (StepTimes){.cpu = time_step(rigs[0].trainer), .gpu = time_step(rigs[1].trainer)};
    }
    rig_close(&rigs[0], pair->ops[0]);
    rig_close(&rigs[1], pair->ops[1]);
    workload_empty(&workload);
    return ok && ops_status(pair->ops[1], error);
}

/* Takes a check's result, or with `failure` the reason that it has none. */
static void record(Pair *pair, const char *name, double worst, double allowed,
                   const Error *failure) {
    bool passed = !failure && worst <= allowed;
    json_t *check = json_pack(
        "{ss ss so sf sb}", "name", name, "precision", allowances[pair->precision].name, "error",
        json_figure(failure ? NAN : worst), "allowed", allowed, "passed", passed);
    if (failure) {
        json_put(&check, "failure", json_text(failure->message));
    }
    pair->failed += !passed;
    json_push(&pair->checks, check);
}

/* A failure sticks to a device, so the checks after it get a new one. */
static bool reopen_tested(Pair *pair, Error *error) {
    ops_close(pair->ops[1]);
    pair->options.precision = pair->precision;
    pair->ops[1] = ops_open(&pair->options, error);
    return pair->ops[1] != NULL;
}

static bool check_op(Pair *pair, const OpCase *kind, bool full, Error *error) {
    Error failure;
    double worst = 0;
    bool ran = true;
    for (int i = 0; ran && i < (full ? COUNT_OF(sizes) : THIN_SIZES); i++) {
        ran = compare_case(&worst, pair, kind, sizes[i], &failure);
    }
    record(pair, kind->name, worst, allowances[pair->precision].op, ran ? NULL : &failure);
    return ran || (ops_status(pair->ops[0], error) && reopen_tested(pair, error));
}

static bool check_steps(Pair *pair, const char *name, bool full, Error *error) {
    Error failure;
    Workload workload = workload_named(name);
    double worst = 0;
    workload.batch = full ? workload.batch : SMALL_BATCH;
    bool ran = compare_steps(&worst, NULL, pair, workload, &failure);
    record(pair, name_of("steps of %s", name).text, worst, allowances[pair->precision].step,
           ran ? NULL : &failure);
    return ran || (ops_status(pair->ops[0], error) && reopen_tested(pair, error));
}

static bool run_checks(Pair *pair, Precision precision, bool full, Error *error) {
    pair->precision = precision;
    bool ok = reopen_tested(pair, error);
    for (const OpCase *kind = op_cases; ok && kind->name; kind++) {
        if (precision == PRECISION_FP32 || kind->multiplies) {
            ok = check_op(pair, kind, full, error);
        }
    }
    for (int i = 0; ok && i < (full ? COUNT_OF(workloads) : 1); i++) {
        ok = check_steps(pair, workloads[i], full, error);
    }
    return ok;
}

/* In whatever the device gives when it is asked for bf16, unless that is fp32. */
static bool run_reduced_checks(Pair *pair, bool full, Error *error) {
    pair->precision = PRECISION_BF16;
    if (!reopen_tested(pair, error)) {
        return false;
    }
    Precision given = ops_info(pair->ops[1])->precision;
    return given == PRECISION_FP32 || run_checks(pair, given, full, error);
}

/* For opening the same device again. */
static Name address_of(const Ops *ops) {
    return ops_info(ops)->device == DEVICE_CPU ? name_of("cpu")
                                               : name_of("cuda:%d", ops_info(ops)->index);
}

json_t *selftest_run(const Ops *ops, bool full, Error *error) {
    bool is_cpu = ops_info(ops)->device == DEVICE_CPU;
    Name address = address_of(ops);
    Pair pair = {.ops = {ops_open(&(OpsOptions){.plain = is_cpu}, error)},
                 .options = {.device = address.text, .threads = ops_info(ops)->streams},
                 .checks = json_array()};
    bool ok = pair.ops[0] && run_checks(&pair, PRECISION_FP32, full, error) &&
              run_reduced_checks(&pair, full, error);
    json_t *result =
        !ok ? NULL
            : json_pack("{ss ss si sO}", "device", ops_info(ops)->name, "reference",
                        ops_info(pair.ops[0])->name, "failed", pair.failed, "checks", pair.checks);
    json_decref(pair.checks);
    ops_close(pair.ops[0]);
    ops_close(pair.ops[1]);
    return result || (ok && error_memory(error)) ? result : NULL;
}

/* A device that has ranks would sum over them, and one that profiles would time each launch. So for
 * those the same card is opened again, alone. */
bool selftest_before_training(StepTimes *times, Ops *gpu, const OpsOptions *options,
                              const Workload *job, Error *error) {
    Name address = address_of(gpu);
    Pair pair = {.options = {.device = address.text}, .precision = ops_info(gpu)->precision};
    Workload share = *job;
    share.batch =
        ranks_share(ops_ranks(gpu), job->batch, 1) - ranks_share(ops_ranks(gpu), job->batch, 0);
    share.batch = MAX(share.batch, 1);
    bool borrowed = !ops_ranks(gpu) && !options->profile;
    pair.ops[0] = ops_open(&(OpsOptions){.threads = options->threads}, error);
    pair.ops[1] = borrowed ? gpu : NULL;
    double worst = 0;
    bool ok = pair.ops[0] && (borrowed || reopen_tested(&pair, error)) &&
              compare_steps(&worst, times, &pair, share, error);
    ops_close(pair.ops[0]);
    ops_close(borrowed ? NULL : pair.ops[1]);
    return ok && (worst <= allowances[pair.precision].step ||
                  error_set(error,
                            "%s does not agree with the CPU (relative error %.1e in a step); run "
                            "`tft selftest`, and use --device cpu",
                            ops_info(gpu)->name, worst));
}
