#include "forecast/train/train.h"

#include <inttypes.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/log.h"
#include "checkpoints/retention.h"
#include "data/describe.h"
#include "data/spread.h"
#include "forecast/diagnose/bench.h"
#include "forecast/score/report.h"
#include "forecast/train/training.h"

static void announce(const Training *run) {
    const Panel *panel = &run->data.panel;
    enum { MOST_NAMED = 5 };
    int noted = 0;
    int named = 0;
    for (const PanelSymbol *s = panel->symbols; s < panel->symbols + panel->symbol_count; s++) {
        const Notes *n = &s->notes;
        if (n->jumps && named++ < MOST_NAMED) {
            log_warning("%s jumps at %s%s", s->name, time_brief(n->first_jump).text,
                        n->jumps > 1 ? ", and later" : "");
        }
        noted += s->number < 0 || n->missing || n->no_logarithm || n->unreadable || n->gaps ||
                 n->jumps || n->frozen || n->rejected;
    }
    log_info("%d symbol%s to %s, %" PRId64 " training windows, %" PRId64 " steps on %s",
             panel->symbol_count, panel->symbol_count == 1 ? "" : "s",
             time_brief(run->data.newest).text, run->training.count, run->total_steps,
             ops_info(run->ops)->name);
    if (panel->stride > 1) {
        log_info("the windows are of %d of the symbols, which give more than it will draw",
                 spread_count(panel));
    }
    if (noted) {
        log_info("%d symbols have gaps, jumps or bars set aside; `tft check` lists them", noted);
    }
    if (run->data.bars.rows_without_key) {
        log_warning("%" PRId64 " rows have no symbol or no readable time, and are set aside",
                    run->data.bars.rows_without_key);
    }
}

/* Checkpoints of another run go only once this one is sure to start. */
static bool claim_folder(Training *run, Error *error) {
    return (run->resumed.bytes || retention_prune(run->checkpoints.text, 0, 0, error)) &&
           file_replace(run->unfinished.text, "", 0, error);
}

/* The model is saved first, so that it is there whatever happens to the rest. */
static bool write_results(Training *run, json_t **report, Error *error) {
    Path path;
    if (!path_format(&path, error, "%s/model.safetensors", run->request.folder) ||
        !model_save(&run->model, path.text, error)) {
        return false;
    }
    json_put(report, "checksum", json_string(run->model.checksum));
    return training_explain(report, run, error) &&
           report_write(run->request.folder, *report, run->request.page, error) &&
           folder_remove(run->unfinished.text, error);
}

/* Loading may take one rank far longer than another, so they meet before they compare. */
static bool check_ranks(Training *run, Error *error) {
    Ranks *ranks = ops_ranks(run->ops);
    uint64_t job = 0;
    uint64_t progress = (uint64_t)run->state.clock.step * 4 + run->state.phase;
    size_t bytes = (size_t)params_size(&run->model.network->params) * sizeof(float);
    return !ranks || (job_fingerprint(&job, &run->model.job, error) && ranks_meet(ranks, error) &&
                      ranks_agree(ranks, job, "job", error) &&
                      ranks_agree(ranks, run->data.fingerprint, "data", error) &&
                      ranks_agree(ranks, XXH3_64bits_withSeed(run->first_weights, bytes, progress),
                                  "checkpoint or parent model", error) &&
                      ranks_meet(ranks, error));
}

static Workload workload_of(const Training *run) {
    const Job *job = &run->model.job;
    return (Workload){.shape = run->model.network->shape,
                      .batch = run->batch,
                      .steps = run->total_steps,
                      .validated_windows = run->sample.count,
                      .dropout = (float)job->model.dropout};
}

static bool size_on(int64_t *bytes, Training *run, const DeviceChoice *device, Error *error) {
    run->ops = device->ops;
    return training_memory(bytes, run, error);
}

/* `*bytes` is what the run needs on the device that will train it. */
static bool choose_device(int64_t *bytes, Training *run, DeviceChoice *device, Error *error) {
    if (!device_choice_follow(device, &run->resumed, error)) {
        return false;
    }
    if (!size_on(bytes, run, device, error)) {
        Error cause = *error;
        return device->free && cause.kind == ERROR_INPUT &&
               device_choice_fall_back(device, cause.message, error) &&
               size_on(bytes, run, device, error);
    }
    if (device->settled) {
        return true;
    }
    Workload workload = workload_of(run);
    return device_choice_settle(device, &workload, error) && size_on(bytes, run, device, error);
}

static bool open_folder(int *lock, Training *run, Error *error) {
    const char *folder = run->request.folder;
    if (!path_format(&run->checkpoints, error, "%s/checkpoints", folder) ||
        !path_format(&run->unfinished, error, "%s/unfinished", folder)) {
        return false;
    }
    return !ranks_leads(ops_ranks(run->ops)) ||
           (folder_make(folder, error) && folder_lock(lock, folder, "tft", error));
}

static bool get_ready(Training *run, DeviceChoice *device, const Job *job, Error *error) {
    int64_t bytes = 0;
    if (!training_tell(run, "loading", true, error) || !training_setup(run, job, error)) {
        return false;
    }
    bool chosen = choose_device(&bytes, run, device, error);
    run->ops = device->ops;
    if (!chosen || !check_ranks(run, error)) {
        return false;
    }
    if (ranks_leads(ops_ranks(run->ops)) && !claim_folder(run, error)) {
        return false;
    }
    device->attempt->has_begun = true;
    return true;
}

static bool conclude(json_t **report, Training *run, const DeviceChoice *device, Error *error) {
    if (!ranks_leads(ops_ranks(run->ops))) {
        *report = json_null();
        return true;
    }
    *report = training_report(run, error);
    if (!*report) {
        return false;
    }
    json_object_set_new(json_at(*report, "training"), "device_fallback",
                        json_text(device_choice_fallback(device)));
    return write_results(run, report, error);
}

json_t *train(DeviceChoice *device, const Job *job, const TrainRequest *request, Error *error) {
    Training run = {.ops = device->ops, .request = *request, .started = clock_monotonic()};
    Ranks *ranks = ops_ranks(device->ops);
    bool existed = !ranks_leads(ranks) || path_exists(request->folder);
    json_t *report = NULL;
    int lock = -1;
    bool ok = open_folder(&lock, &run, error) && get_ready(&run, device, job, error);
    if (ok) {
        announce(&run);
    } else if (!existed) {
        rmdir(request->folder);
    }
    ok = ok && training_steps(&run, error);
    ok = ok && conclude(&report, &run, device, error);
    ok = ok && ranks_meet(ranks, error);
    training_free(&run);
    if (lock >= 0) {
        close(lock);
    }
    if (!ok) {
        json_decref(report);
    }
    return ok ? report : NULL;
}

json_t *train_check(DeviceChoice *device, const Job *job, Time as_of, Error *error) {
    Training run = {.ops = device->ops, .request = {.as_of = as_of}};
    int64_t bytes = 0;
    bool ok = training_setup(&run, job, error) && choose_device(&bytes, &run, device, error);
    run.ops = device->ops;
    json_t *description = ok ? dataset_describe(&run.data, members_baseline_of(job)->name) : NULL;
    if (description) {
        json_put(&description, "steps", json_integer(run.total_steps));
        json_put(&description, "parameters",
                 json_integer(params_count(&run.model.network->params)));
        json_put(&description, "memory", json_integer(bytes));
        json_put(&description, "device", json_string(ops_info(run.ops)->name));
        json_put(&description, "job", json_incref(run.model.job.document));
    }
    training_free(&run);
    return description;
}

json_t *train_bench(DeviceChoice *device, const Job *job, const char *name, double seconds,
                    Error *error) {
    Training run = {.ops = device->ops, .request = {.as_of = AS_OF_NOW, .backtest = true}};
    json_t *result = NULL;
    if (training_setup(&run, job, error)) {
        training_label(&run, run.data.split.validation);
        Workload bench = workload_of(&run);
        bench.name = name;
        bench.source = training_source(&run);
        bench.origins = training_origins(&run);
        result = bench_run(device, &bench, seconds, error);
        run.ops = device->ops;
    }
    training_free(&run);
    return result;
}
