#include "forecast/diagnose/agreement.h"

#include <glib.h>

#include "model/predictor.h"

const Allowance agreement_allowances[] = {
    [PRECISION_FP32] = {.name = "fp32", .op = 1e-4, .forecast = 2e-4, .step = 2e-3},
    [PRECISION_TF32] = {.name = "tf32", .op = 1e-2, .forecast = 1e-2, .step = 5e-2},
    [PRECISION_BF16] = {.name = "bf16", .op = 1e-2, .forecast = 5e-2, .step = 5e-2},
};

/* A tensor from each device, on the host. */
typedef struct Results {
    float *reference, *tested;
    DType type;
} Results;

static Results results_create(DType type, int64_t count) {
    return (Results){
        .reference = g_new0(float, count), .tested = g_new0(float, count), .type = type};
}

static void results_free(Results *results) {
    g_free(results->reference);
    g_free(results->tested);
}

static bool fetch(Results *results, Pair pair, Tensor reference, Tensor tested, Error *error) {
    Shape shape = SHAPE(tensor_count(reference));
    DType type = reference.type;
    *results = results_create(type, tensor_count(reference));
    return ops_download(pair.reference, tensor_wrap(results->reference, type, shape), reference,
                        error) &&
           ops_download(pair.tested, tensor_wrap(results->tested, type, shape), tested, error);
}

static double element(const float *values, DType type, int64_t i) {
    return type == DTYPE_I32 ? (double)((const int32_t *)values)[i] : values[i];
}

/* The sums of squares over a range, of the reference and of the difference from it. */
typedef struct Squares {
    double size, difference;
} Squares;

/* A NaN must be in both or in neither. */
static Squares squares_of(const Results *results, int64_t first, int64_t count) {
    Squares sums = {.size = 1e-12};
    for (int64_t i = first; i < first + count; i++) {
        double want = element(results->reference, results->type, i);
        double got = element(results->tested, results->type, i);
        if (isnan(want) != isnan(got)) {
            sums.difference = INFINITY;
        } else if (!isnan(want)) {
            sums.difference += (got - want) * (got - want);
            sums.size += want * want;
        }
    }
    return sums;
}

static void raise_worst(double *worst, Squares sums) {
    *worst = fmax(*worst, isnan(sums.difference) ? INFINITY : sqrt(sums.difference / sums.size));
}

static bool compare(double *worst, Pair pair, Tensor reference, Tensor tested, Error *error) {
    Results results;
    bool ok = fetch(&results, pair, reference, tested, error);
    if (ok) {
        raise_worst(worst, squares_of(&results, 0, tensor_count(reference)));
    }
    results_free(&results);
    return ok;
}

bool agreement_of_op(double *worst, Pair pair, const OpCase *kind, CaseSize size, Error *error) {
    CaseRun reference = {.ops = pair.reference, .size = size};
    CaseRun tested = {.ops = pair.tested, .size = size};
    kind->run(&reference);
    kind->run(&tested);
    bool ok = ops_status(pair.reference, error) && ops_status(pair.tested, error);
    for (int i = 0; ok && i < reference.count; i++) {
        if (!reference.opaque[i]) {
            ok = compare(worst, pair, reference.tensors[i], tested.tensors[i], error);
        }
    }
    op_cases_free(&reference);
    op_cases_free(&tested);
    return ok;
}

/* Each weight's gradient is judged by itself, or a fault in a small one would be lost among the
 * large; but as if it were at least a hundredth of the whole, or rounding would condemn it. */
static bool compare_gradients(double *worst, Pair pair, const Engine *reference,
                              const Engine *tested, Error *error) {
    const Params *params = &reference->network->params;
    Results results;
    bool ok = fetch(&results, pair, reference->gradient, tested->gradient, error);
    double least = 1e-4 * squares_of(&results, 0, params_size(params)).size;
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
static bool compare_first_steps(double *worst, Pair pair, Rig *reference, Rig *tested,
                                Error *error) {
    const Engine *want = reference->trainer->engine;
    const Engine *got = tested->trainer->engine;
    trainer_step(reference->trainer);
    trainer_step(tested->trainer);
    if (!compare_gradients(worst, pair, want, got, error)) {
        return false;
    }
    rig_rewind(tested);
    ops_zero(pair.tested, &(ZeroArgs){got->gradient});
    trainer_step(tested->trainer);
    return compare_gradients(worst, pair, want, got, error);
}

bool agreement_of_steps(double *worst, Pair pair, const Workload *workload, Error *error) {
    Workload filled = *workload;
    /* A label that lay between the two devices' forecasts would flip the sign of its gradient. */
    filled.label_margin = 10;
    workload_fill(&filled);
    Rig reference = {0};
    Rig tested = {0};
    bool ok = rig_open(&reference, pair.reference, &filled, error) &&
              rig_open(&tested, pair.tested, &filled, error) &&
              compare_first_steps(worst, pair, &reference, &tested, error);
    rig_close(&reference, pair.reference);
    rig_close(&tested, pair.tested);
    workload_empty(&filled);
    return ok && ops_status(pair.tested, error);
}

static bool forecast(float *out, Ops *ops, const Network *network, const Workload *workload,
                     int64_t windows, Error *error) {
    SharedSource source = source_share(ops, &workload->shape, &workload->source);
    Predictor *predictor = workload_predictor(ops, network, source.views, windows, error);
    WindowList list = {
        .origins = workload->origins, .future_origins = workload->origins, .count = windows};
    bool ok = predictor && predictor_run(&(HostOutputs){.prediction = out}, predictor, list, error);
    predictor_destroy(predictor);
    source_unshare(ops, &source);
    return ok;
}

/* Prediction has its own mode in cuDNN, and its own batch. */
bool agreement_of_forecasts(double *worst, Pair pair, const Workload *workload, Error *error) {
    Network *network = network_create(&workload->shape, error);
    if (!network) {
        return false;
    }
    Workload filled = *workload;
    workload_fill(&filled);
    int64_t windows = predictor_batch(pair.tested, network, workload->validated_windows);
    windows = MIN(windows, filled.source.windows);
    int64_t count = windows * filled.shape.horizon * filled.shape.quantile_count;
    Results results = results_create(DTYPE_F32, count);
    bool ok = forecast(results.reference, pair.reference, network, &filled, windows, error) &&
              forecast(results.tested, pair.tested, network, &filled, windows, error);
    if (ok) {
        raise_worst(worst, squares_of(&results, 0, count));
    }
    results_free(&results);
    workload_empty(&filled);
    network_destroy(network);
    return ok && ops_status(pair.tested, error);
}
