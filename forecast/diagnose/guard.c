#include "forecast/diagnose/guard.h"

#include <glib.h>
#include <string.h>

#include "base/log.h"
#include "forecast/diagnose/card_record.h"
#include "forecast/diagnose/child.h"

enum { MOST_HANGS = 2 }; /* each is a long wait */

static const char *const rung_names[] = {
    [RUNG_NO_GRAPH] = "the GPU without a graph",
    [RUNG_STANDARD_LSTM] = "the GPU without a graph, and with the standard LSTM",
    [RUNG_FP32] = "the GPU in fp32, without a graph, and with the standard LSTM",
    [RUNG_CPU] = "the CPU",
};

typedef struct Guard {
    OpsOptions options;
    DeviceWork *work;
    void *context;
    Attempt *attempt; /* NULL if there is nothing to guard against */
    int hangs;
} Guard;

/* The GPU may have failed without knowing it, as when its gradients are not finite. But a failure
 * of the input, or one that may pass, would be met on the CPU too. */
static bool is_to_blame(const DeviceChoice *device, const Error *error) {
    Error own;
    return (device->ops && !ops_status(device->ops, &own)) ||
           (device->attempt->stage != STAGE_OPEN && error->kind == ERROR_FAILED && !error->passing);
}

static bool try_once(void *context, Pulse *pulse, Error *error) {
    const Guard *guard = context;
    OpsOptions options = guard->options;
    options.pulse = pulse;
    DeviceChoice device;
    bool ok = device_choice_attempt(&device, &options, guard->attempt, error) &&
              guard->work(&device, guard->context, error);
    if (ok || !is_to_blame(&device, error)) {
        device.attempt->stage = STAGE_UNUSED;
    }
    if (!pulse) { /* a child is about to end, and closing a GPU is one more way to hang */
        device_choice_close(&device);
    }
    return ok;
}

static void step_down(Guard *guard, ChildEnd end, const Error *cause) {
    Attempt *attempt = guard->attempt;
    guard->hangs += end == CHILD_HUNG;
    bool may_help = attempt->stage == STAGE_OPEN || attempt->stage == STAGE_TRIAL;
    attempt->rung = may_help && guard->hangs < MOST_HANGS ? attempt->rung + 1 : RUNG_CPU;
    const char *lead = "the GPU failed: ";
    if (attempt->stage == STAGE_OPENING && end == CHILD_FAILED) {
        lead = "";
    } else if (attempt->stage == STAGE_TRAINING) {
        lead = "the GPU failed in training: ";
    }
    g_snprintf(attempt->fallback, sizeof attempt->fallback, "using %s, as %s%s",
               rung_names[attempt->rung], lead, cause->message);
    log_warning("%s", attempt->fallback);
    if (attempt->rung == RUNG_CPU && attempt->stage == STAGE_TRIAL) {
        CardRecord record = {.rung = RUNG_CPU, .faulty = true};
        g_strlcpy(record.reason, attempt->fallback, sizeof record.reason);
        card_record_write(attempt->key, &record);
    }
}

static bool climb_down(Guard *guard, const volatile sig_atomic_t *stop, Error *error) {
    while (guard->attempt->rung < RUNG_CPU) {
        guard->attempt->stage = STAGE_OPENING;
        ChildEnd end = child_run(try_once, guard, stop, error);
        if (guard->attempt->stage == STAGE_UNUSED ||
            (guard->attempt->stage == STAGE_OPENING && error->kind == ERROR_INPUT)) {
            return end == CHILD_SUCCEEDED;
        }
        step_down(guard, end, error);
    }
    return try_once(guard, NULL, error);
}

/* Ranks cannot be forked, and would have to step down together. */
bool guard_run(const OpsOptions *options, DeviceWork *work, void *context,
               const volatile sig_atomic_t *stop, Error *error) {
    Guard guard = {.options = *options, .work = work, .context = context};
    if (strcmp(options->device, "auto") != 0 || options->ranks || !ops_gpu_is_present()) {
        return try_once(&guard, NULL, error);
    }
    guard.attempt = child_share(sizeof *guard.attempt);
    bool ok = climb_down(&guard, stop, error);
    child_unshare(guard.attempt, sizeof *guard.attempt);
    return ok;
}
