#include "forecast/diagnose/bench.h"

#include <glib.h>

#include "base/date.h"
#include "base/macros.h"
#include "base/sorted.h"
#include "base/system.h"
#include "forecast/diagnose/profile.h"
#include "model/predictor.h"

enum { ROUNDS = 9, DEFAULT_SECONDS = 3 };

typedef struct Bench {
    Ops *ops;
    const Workload *input;
    Rig rig;
    Predictor *predictor;
    float *predictions;
} Bench;

/* Does some work and waits for it. Returns how many windows that was, or 0 on failure. */
typedef int64_t Work(Bench *bench, int64_t repeats, Error *error);

static int64_t train(Bench *b, int64_t repeats, Error *error) {
    Clock clock;
    for (int64_t i = 0; i < repeats; i++) {
        trainer_step(b->rig.trainer);
    }
    bool ok = trainer_read_clock(&clock, b->rig.trainer, error) &&
              (clock.skipped == 0 || error_set(error, "a step's gradient was not finite"));
    return ok ? repeats * b->input->batch : 0;
}

static int64_t predict(Bench *b, int64_t repeats, Error *error) {
    WindowList windows = {b->input->origins, b->input->origins,
                          b->predictor->engine->options.batch};
    for (int64_t i = 0; i < repeats; i++) {
        if (!predictor_run(&(HostOutputs){.prediction = b->predictions}, b->predictor, windows,
                           error)) {
            return 0;
        }
    }
    return repeats * windows.count;
}

/* Windows per second in each of ROUNDS rounds, sorted. A first round, untimed, warms up. */
static bool measure(double rates[ROUNDS], Bench *b, Work *work, double seconds, Error *error) {
    int64_t repeats = 1;
    for (int round = -2; round < ROUNDS; round++) {
        double started = clock_monotonic();
        int64_t windows = work(b, repeats, error);
        double took = clock_monotonic() - started;
        if (windows == 0) {
            return false;
        }
        rates[MAX(round, 0)] = (double)windows / took;
        if (round < 0) {
            repeats = (int64_t)ceil(seconds / ROUNDS / took * (double)repeats);
        }
        if (round == -2) {
            repeats = MIN(repeats, 3);
        }
    }
    sort_doubles(rates, ROUNDS);
    return true;
}

static json_t *describe_rates(const double rates[ROUNDS]) {
    return json_pack("{so so so}", "median", json_figure(rates[ROUNDS / 2]), "lowest",
                     json_figure(rates[0]), "highest", json_figure(rates[ROUNDS - 1]));
}

static bool time_product(double *flops, Ops *ops, const int64_t size[3], Error *error) {
    GemmArgs args = {.out = ops_allocate(ops, DTYPE_F32, SHAPE(size[0], size[1])),
                     .a = ops_allocate(ops, DTYPE_F32, SHAPE(size[0], size[2])),
                     .b = ops_allocate(ops, DTYPE_F32, SHAPE(size[2], size[1]))};
    double work = 2 * (double)(size[0] * size[1] * size[2]);
    int repeats = (int)ceil(2e9 / work);
    float first = 0;
    bool ok = true;
    for (int round = 0; ok && round < ROUNDS; round++) {
        double started = clock_monotonic();
        for (int i = 0; i < repeats; i++) {
            ops_gemm(ops, &args);
        }
        ok = ops_download(ops, tensor_wrap(&first, DTYPE_F32, SHAPE(1)),
                          tensor_narrow(tensor_select(args.out, 0, 0), 0, 0, 1), error);
        *flops = fmax(*flops, work * repeats / (clock_monotonic() - started));
    }
    ops_release(ops, &args.out);
    ops_release(ops, &args.a);
    ops_release(ops, &args.b);
    return ok;
}

/* The fastest product of one stream, in FLOP/s, over a few shapes. */
static bool find_gemm_ceiling(double *flops, Ops *ops, Error *error) {
    static const int64_t sizes[][3] = {{96, 64, 128}, {384, 256, 256}, {1536, 1536, 1536}};
    bool ok = true;
    *flops = 0;
    for (int i = 0; ok && i < COUNT_OF(sizes); i++) {
        ok = time_product(flops, ops, sizes[i], error);
    }
    return ok;
}

/* What a bench finds. Rates are NaN until they are measured. */
typedef struct Findings {
    OpsCounters before, after; /* the training steps */
    double training[ROUNDS], prediction[ROUNDS];
    double gemm_ceiling;
} Findings;

/* The trainer goes first, so that the peak of memory is that of either alone. */
static bool time_prediction(Findings *found, Bench *b, double seconds, Error *error) {
    const Network *network = b->rig.network;
    int64_t windows = ops_info(b->ops)->emulated ? b->input->batch : b->input->source.windows;
    trainer_destroy(b->rig.trainer);
    b->rig.trainer = NULL;
    b->predictor = workload_predictor(b->ops, network, b->rig.source.views,
                                      MIN(windows, b->input->source.windows), error);
    if (!b->predictor) {
        return false;
    }
    b->predictions = g_new(float, tensor_count(b->predictor->engine->outputs.prediction));
    return measure(found->prediction, b, predict, seconds, error);
}

static bool run(Findings *found, Bench *b, double seconds, Error *error) {
    for (int round = 0; round < ROUNDS; round++) {
        found->training[round] = found->prediction[round] = NAN;
    }
    found->gemm_ceiling = NAN;
    found->before = ops_counters(b->ops);
    if (seconds == 0) {
        ops_count_only(b->ops, true);
        trainer_step(b->rig.trainer);
        ops_count_only(b->ops, false);
        found->after = ops_counters(b->ops);
        return ops_status(b->ops, error);
    }
    if (!measure(found->training, b, train, seconds, error)) {
        return false;
    }
    found->after = ops_counters(b->ops);
    return time_prediction(found, b, seconds / 3, error);
}

static json_t *describe(const Findings *found, const Bench *b, bool profile, int64_t peak_memory) {
    const DeviceInfo *info = ops_info(b->ops);
    json_t *result = json_pack(
        "{so ss sI sI so so sI so}", "workload", json_text(b->input->name), "device", info->name,
        "parameters", (json_int_t)params_count(&b->rig.network->params), "batch",
        (json_int_t)b->input->batch, "training", describe_rates(found->training), "prediction",
        describe_rates(found->prediction), "peak_memory", (json_int_t)peak_memory, "gemm_ceiling",
        json_figure(found->gemm_ceiling * info->streams));
    profile_describe(&result, &found->before, &found->after, profile);
    if (info->device != DEVICE_CPU) {
        json_put(&result, "lstm", json_string(lstm_algorithm_names[ops_lstm_algorithm(b->ops)]));
    }
    return result;
}

json_t *bench_run(DeviceChoice *device, const Workload *input, double seconds, Error *error) {
    if (device->free && !device_choice_settle(device, input, error)) {
        return NULL;
    }
    if (seconds == BENCH_DEFAULT_SECONDS) {
        seconds = ops_info(device->ops)->emulated ? 0 : DEFAULT_SECONDS;
    }
    Findings found;
    json_t *result = NULL;
    Bench b = {.ops = device->ops, .input = input};
    bool ok = rig_open(&b.rig, b.ops, input, error) && run(&found, &b, seconds, error);
    int64_t peak_memory = system_memory_peak();
    bool has_speed = seconds > 0 && !ops_info(b.ops)->emulated;
    if (ok && (!has_speed || find_gemm_ceiling(&found.gemm_ceiling, b.ops, error))) {
        result = describe(&found, &b, device->options.profile, peak_memory);
    }
    g_free(b.predictions);
    predictor_destroy(b.predictor);
    rig_close(&b.rig, b.ops);
    return result;
}
