#include "forecast/diagnose/device_choice.h"

#include <glib.h>
#include <string.h>

#include "base/log.h"
#include "config/settings.h"
#include "forecast/diagnose/card_record.h"
#include "forecast/diagnose/trial.h"

#define MOST_TUNING_GAIN 3 /* a GPU that is further behind the CPU is not tuned */

static bool is_auto(const DeviceChoice *choice) {
    return strcmp(choice->options.device, "auto") == 0;
}

static bool open_cpu(DeviceChoice *choice, Error *error) {
    OpsOptions options = choice->options;
    options.device = "cpu";
    ops_close(choice->ops);
    choice->attempt->stage = STAGE_UNUSED;
    choice->free = false;
    choice->settled = true;
    choice->ops = ops_open(&options, error);
    return choice->ops != NULL;
}

/* As much of the variant as the rung allows. */
static void set_variant(DeviceChoice *choice, GpuVariant variant) {
    variant.no_graph = choice->attempt->rung >= RUNG_NO_GRAPH;
    if (choice->attempt->rung >= RUNG_STANDARD_LSTM) {
        variant.lstm = LSTM_STANDARD;
    }
    ops_set_variant(choice->ops, variant);
}

static bool open_gpu(DeviceChoice *choice, Error *error) {
    OpsOptions options = choice->options;
    if (is_auto(choice)) {
        options.device = "cuda";
    }
    if (choice->attempt->rung >= RUNG_FP32) {
        options.precision = PRECISION_FP32;
    }
    choice->attempt->stage = STAGE_OPENING;
    ops_close(choice->ops);
    choice->ops = ops_open(&options, error);
    if (!choice->ops) {
        return false;
    }
    set_variant(choice, (GpuVariant){0});
    choice->attempt->stage = STAGE_OPEN;
    return true;
}

bool device_choice_attempt(DeviceChoice *choice, const OpsOptions *options, Attempt *attempt,
                           Error *error) {
    *choice = (DeviceChoice){.options = *options, .attempt = attempt ? attempt : &choice->own};
    if (strcmp(options->device, "cpu") == 0 || choice->attempt->rung == RUNG_CPU ||
        (is_auto(choice) && !ops_gpu_is_present())) {
        return open_cpu(choice, error);
    }
    if (open_gpu(choice, error)) {
        choice->free = is_auto(choice) && !options->ranks;
        if (is_auto(choice) && options->ranks) {
            log_info("using a GPU for each rank, as ranks are not timed against the CPU");
        }
        return true;
    }
    if (attempt || error->kind == ERROR_INPUT) {
        return false;
    }
    Error cause = *error;
    return is_auto(choice) ? device_choice_fall_back(choice, cause.message, error)
                           : error_set(error, "%s; use --device cpu", cause.message);
}

bool device_choice_open(DeviceChoice *choice, const OpsOptions *options, Error *error) {
    return device_choice_attempt(choice, options, NULL, error);
}

void device_choice_close(DeviceChoice *choice) {
    ops_close(choice->ops);
    *choice = (DeviceChoice){0};
}

bool device_choice_take_cpu(DeviceChoice *choice, const char *reason, Error *error) {
    log_info("using the CPU, as %s", reason);
    return open_cpu(choice, error);
}

bool device_choice_fall_back(DeviceChoice *choice, const char *reason, Error *error) {
    Attempt *attempt = choice->attempt;
    g_snprintf(attempt->fallback, sizeof attempt->fallback, "using the CPU, as %s", reason);
    log_warning("%s", attempt->fallback);
    return open_cpu(choice, error);
}

const char *device_choice_fallback(const DeviceChoice *choice) {
    return *choice->attempt->fallback ? choice->attempt->fallback : NULL;
}

void device_choice_store(TensorFile *checkpoint, const Ops *ops) {
    bool on_cpu = ops_info(ops)->device == DEVICE_CPU;
    tensor_file_set(checkpoint, "device", on_cpu ? "cpu" : "cuda");
    if (!on_cpu) {
        tensor_file_set(checkpoint, "lstm", lstm_algorithm_names[ops_lstm_algorithm(ops)]);
        tensor_file_set(checkpoint, "products", product_limit_names[ops_variant(ops).products]);
    }
}

/* The first of the names, unless the checkpoint has another of them. */
static int stored_choice(const TensorFile *checkpoint, const char *key, const char *const *names) {
    int choice = settings_choose(names, tensor_file_get(checkpoint, key));
    return MAX(choice, 0);
}

bool device_choice_follow(DeviceChoice *choice, const TensorFile *checkpoint, Error *error) {
    const char *kind = tensor_file_get(checkpoint, "device");
    if (!kind || ops_info(choice->ops)->device == DEVICE_CPU) {
        return true;
    }
    if (strcmp(kind, "cpu") == 0) {
        return !choice->free ||
               device_choice_take_cpu(choice, "the checkpoint was written on it", error);
    }
    if (choice->free) {
        log_info("using the GPU, as the checkpoint was written on one");
    }
    choice->follows = true;
    set_variant(
        choice,
        (GpuVariant){.lstm = stored_choice(checkpoint, "lstm", lstm_algorithm_names),
                     .products = stored_choice(checkpoint, "products", product_limit_names)});
    return true;
}

static bool check(DeviceChoice *choice, const Workload *job, Error *error) {
    choice->attempt->stage = STAGE_TRIAL;
    return trial_check(choice->ops, &choice->options, job, error);
}

static bool check_resumed(DeviceChoice *choice, const Workload *job, Error *error) {
    if (!check(choice, job, error)) {
        return false;
    }
    LstmAlgorithm wanted = ops_variant(choice->ops).lstm;
    if (wanted != ops_lstm_algorithm(choice->ops)) {
        log_warning("the checkpoint's %s LSTM is not to be had, so the last digits will differ "
                    "from an unbroken run's",
                    lstm_algorithm_names[wanted]);
    }
    return true;
}

/* Takes the faster device, and leaves that in the record. */
static bool take_faster(CardRecord *record, DeviceChoice *choice, double gpu, double cpu,
                        Error *error) {
    g_autofree char *times =
        g_strdup_printf("a step of this job takes %.3g ms on %s and %.3g ms on the CPU", gpu * 1e3,
                        ops_info(choice->ops)->name, cpu * 1e3);
    if (!record->faulty) {
        g_strlcpy(record->reason, times, sizeof record->reason);
    }
    if (trial_is_clear_gain(gpu, cpu)) {
        log_info("using the GPU, as %s", times);
        return true;
    }
    record->rung = RUNG_CPU;
    if (!record->faulty) {
        return device_choice_take_cpu(choice, times, error);
    }
    g_autofree char *reason = g_strdup_printf("%s when %s", times, choice->attempt->fallback);
    bool ok = device_choice_fall_back(choice, reason, error);
    g_strlcpy(record->reason, choice->attempt->fallback, sizeof record->reason);
    return ok;
}

static bool examine(DeviceChoice *choice, const Workload *job, Error *error) {
    const Attempt *attempt = choice->attempt;
    CardRecord record = {.rung = attempt->rung, .faulty = attempt->rung != RUNG_FULL};
    g_strlcpy(record.reason, attempt->fallback, sizeof record.reason);
    bool tunes = attempt->rung == RUNG_FULL && workload_is_long(job);
    if (!check(choice, job, error)) {
        return false;
    }
    if (!tunes && !choice->free) {
        return true;
    }
    double seconds = 0;
    if (!trial_time(&seconds, choice->ops, job, error)) {
        return false;
    }
    double cpu = INFINITY;
    if (choice->free && !trial_time_cpu(&cpu, &choice->options, job, error)) {
        return false;
    }
    if (tunes && seconds < MOST_TUNING_GAIN * cpu &&
        !trial_tune(&seconds, choice->ops, &choice->options, job, error)) {
        return false;
    }
    record.variant = ops_variant(choice->ops);
    if (choice->free && !take_faster(&record, choice, seconds, cpu, error)) {
        return false;
    }
    card_record_write(attempt->key, &record);
    return true;
}

/* The record spares the timing and the rungs that failed, but not the check. */
static bool do_as_before(DeviceChoice *choice, const CardRecord *record, const Workload *job,
                         Error *error) {
    Attempt *attempt = choice->attempt;
    if (record->faulty) {
        g_strlcpy(attempt->fallback, record->reason, sizeof attempt->fallback);
        log_warning("as in an earlier run: %s", record->reason);
    } else if (choice->free && !choice->follows) {
        log_info("using the %s, as %s (timed in an earlier run)",
                 record->rung == RUNG_CPU ? "CPU" : "GPU", record->reason);
    }
    if (record->rung == RUNG_CPU) {
        return open_cpu(choice, error);
    }
    GpuVariant variant = choice->follows ? ops_variant(choice->ops) : record->variant;
    attempt->rung = record->rung;
    if (record->rung == RUNG_FP32 && !open_gpu(choice, error)) {
        return false;
    }
    set_variant(choice, variant);
    return check(choice, job, error);
}

static bool decide(DeviceChoice *choice, const Workload *job, Error *error) {
    Attempt *attempt = choice->attempt;
    if (choice->options.ranks || choice->options.profile) {
        return check(choice, job, error);
    }
    if (!attempt->key) { /* on a lower rung the device has another name */
        attempt->key = card_record_key(ops_info(choice->ops), &choice->options, job);
    }
    CardRecord record;
    bool is_known = attempt->rung == RUNG_FULL && card_record_read(&record, attempt->key);
    if (is_known && (record.faulty || !choice->follows)) {
        return do_as_before(choice, &record, job, error);
    }
    return choice->follows ? check_resumed(choice, job, error) : examine(choice, job, error);
}

bool device_choice_settle(DeviceChoice *choice, const Workload *job, Error *error) {
    if (choice->settled) {
        return true;
    }
    log_info("trying %s, with %s", ops_info(choice->ops)->name, ops_info(choice->ops)->versions);
    if (!decide(choice, job, error)) {
        return false;
    }
    if (ops_info(choice->ops)->device != DEVICE_CPU) {
        choice->attempt->stage = STAGE_TRAINING;
    }
    choice->settled = true;
    choice->free = false;
    return true;
}
