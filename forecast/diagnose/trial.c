#include "forecast/diagnose/trial.h"

#include <glib.h>

#include "base/log.h"
#include "forecast/diagnose/agreement.h"

#define LEAST_GAIN 1.1
#define TIMING_SECONDS 0.15

enum { TIMED_STEPS = 5, WARMING_STEPS = 2 };

static Ops *open_cpu(const OpsOptions *options, Error *error) {
    return ops_open(&(OpsOptions){.threads = options->threads}, error);
}

/* A device that has ranks would sum over them, and one that profiles would time each launch. So for
 * those the same card is opened again, alone. */
static Ops *open_alone(const Ops *gpu, Error *error) {
    g_autofree char *address = g_strdup_printf("cuda:%d", ops_info(gpu)->index);
    Ops *alone =
        ops_open(&(OpsOptions){.device = address, .precision = ops_info(gpu)->precision}, error);
    if (alone) {
        ops_set_variant(alone, ops_variant(gpu));
    }
    return alone;
}

static bool judge(double worst, double allowed, const Ops *gpu, const char *what, Error *error) {
    return worst <= allowed ||
           error_set(
               error,
               "%s does not agree with the CPU (relative error %.1e in %s); run `tft selftest`",
               ops_info(gpu)->name, worst, what);
}

/* Rounding grows along a step, and could hide a small fault; so the libraries' ops come first. */
static bool check_pair(Pair pair, const Workload *job, Error *error) {
    const Allowance *allowed = &agreement_allowances[ops_info(pair.tested)->precision];
    const CaseSize size = {.steps = 3, .windows = 8, .width = MAX(job->shape.hidden, 8)};
    const double allowed_in_op =
        allowed->op / 2; /* none is so small that one rounding stands out */
    for (const OpCase *op = op_cases; op->name; op++) {
        double worst = 0;
        if (op->multiplies && (!agreement_of_op(&worst, pair, op, size, error) ||
                               !judge(worst, allowed_in_op, pair.tested, op->name, error))) {
            return false;
        }
    }
    double of_steps = 0;
    double of_forecasts = 0;
    return agreement_of_steps(&of_steps, pair, job, error) &&
           judge(of_steps, allowed->step, pair.tested, "a step", error) &&
           agreement_of_forecasts(&of_forecasts, pair, job, error) &&
           judge(of_forecasts, allowed->forecast, pair.tested, "forecasts", error);
}

bool trial_check(Ops *gpu, const OpsOptions *options, const Workload *job, Error *error) {
    const Ranks *ranks = ops_ranks(gpu);
    Workload share = *job;
    share.batch = MAX(ranks_share(ranks, job->batch, 1) - ranks_share(ranks, job->batch, 0), 1);
    Pair pair = {.reference = open_cpu(options, error), .tested = gpu};
    if (pair.reference && (ranks || options->profile)) {
        pair.tested = open_alone(gpu, error);
    }
    bool ok = pair.reference && pair.tested && check_pair(pair, &share, error);
    ops_close(pair.reference);
    if (pair.tested != gpu) {
        ops_close(pair.tested);
    }
    return ok;
}

static void take_step(Ops *ops, void *trainer) {
    (void)ops;
    trainer_step(trainer);
}

/* The fastest of a few, or of fewer if they are slow. A GPU first loads, plans and captures. */
static double time_step(Ops *ops, Trainer *trainer) {
    for (int i = 0; i < WARMING_STEPS && ops_info(ops)->device != DEVICE_CPU; i++) {
        trainer_step(trainer);
    }
    double fastest = INFINITY;
    double spent = 0;
    for (int i = 0; i < TIMED_STEPS && spent < TIMING_SECONDS; i++) {
        double seconds = ops_time(ops, take_step, trainer);
        fastest = fmin(fastest, seconds);
        spent += seconds;
    }
    return fastest;
}

bool trial_time(double *seconds, Ops *ops, const Workload *job, Error *error) {
    Workload workload = *job;
    Rig rig;
    workload_fill(&workload);
    bool ok = rig_open(&rig, ops, &workload, error);
    if (ok) {
        *seconds = time_step(ops, rig.trainer);
    }
    rig_close(&rig, ops);
    workload_empty(&workload);
    return ok && ops_status(ops, error);
}

bool trial_time_cpu(double *seconds, const OpsOptions *options, const Workload *job, Error *error) {
    Ops *cpu = open_cpu(options, error);
    bool ok = cpu && trial_time(seconds, cpu, job, error);
    ops_close(cpu);
    return ok;
}

bool trial_is_clear_gain(double seconds, double before) {
    return seconds * LEAST_GAIN < before;
}

static bool take_if_faster(double *seconds, Ops *gpu, GpuVariant rival, const Workload *job,
                           Error *error) {
    GpuVariant before = ops_variant(gpu);
    double its_seconds = 0;
    ops_set_variant(gpu, rival);
    if (!trial_time(&its_seconds, gpu, job, error)) {
        return false;
    }
    if (trial_is_clear_gain(its_seconds, *seconds)) {
        *seconds = its_seconds;
    } else {
        ops_set_variant(gpu, before);
    }
    return true;
}

/* The two choices bear on different parts of a step, so each is made by itself. */
bool trial_tune(double *seconds, Ops *gpu, const OpsOptions *options, const Workload *job,
                Error *error) {
    const double usual = *seconds;
    if (ops_lstm_algorithm(gpu) == LSTM_PERSISTENT &&
        !take_if_faster(seconds, gpu, (GpuVariant){.lstm = LSTM_STANDARD}, job, error)) {
        return false;
    }
    for (ProductLimit limit = PRODUCTS_LOW; limit <= PRODUCTS_HIGH; limit++) {
        GpuVariant rival = {.lstm = ops_variant(gpu).lstm, .products = limit};
        if (!take_if_faster(seconds, gpu, rival, job, error)) {
            return false;
        }
    }
    if (*seconds == usual) {
        return true;
    }
    if (!trial_check(gpu, options, job, error)) {
        return false;
    }
    log_info("a step takes %.3g ms, not %.3g, with the %s LSTM and the %s limit on products",
             *seconds * 1e3, usual * 1e3, lstm_algorithm_names[ops_lstm_algorithm(gpu)],
             product_limit_names[ops_variant(gpu).products]);
    return true;
}
