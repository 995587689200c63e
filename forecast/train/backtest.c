#include "forecast/train/backtest.h"

#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "base/text.h"
#include "base/version.h"
#include "forecast/output.h"
#include "forecast/score/fan_chart.h"
#include "forecast/score/report.h"
#include "forecast/score/score_json.h"

typedef struct Backtest {
    DeviceChoice *device;
    const Job *job;
    const BacktestRequest *request;
    Dataset whole; /* without data.history, which each fold applies for itself */
    Time *starts;  /* [folds + 1] */
    int folds;
    Standing standing; /* as tftd would have had it; a fold's model is its number from 1 */
    Score score;
    FanChart fan_chart;
    json_t *fold_reports;
} Backtest;

static bool choose_folds(Backtest *b, Error *error) {
    const BacktestRequest *request = b->request;
    const Panel *p = &b->whole.panel;
    Time from = request->from == TIME_MIN ? b->whole.split.test : request->from;
    int64_t first = times_before(p->grid, p->grid_count, from);
    int64_t dates = p->grid_count - first;
    if (dates < 2) {
        return error_input(error,
                           "the data ends at %s, so nothing follows %s; choose an earlier "
                           "--from",
                           time_brief(b->whole.newest).text, time_brief(from).text);
    }
    if (!MEMORY_NEW(b->starts, MAX_FOLDS + 1, error)) {
        return false;
    }
    for (int64_t at = first; at < p->grid_count - 1;) {
        if (b->folds == MAX_FOLDS) {
            return error_input(error, "that is more than %d folds; raise --every", MAX_FOLDS);
        }
        b->starts[b->folds++] = p->grid[at];
        int64_t next = request->every > 0 ? times_before(p->grid, p->grid_count,
                                                         p->grid[at] + (Time)request->every)
                                          : first + dates * b->folds / request->folds;
        at = MAX(next, at + 1);
    }
    b->starts[b->folds] = b->whole.newest + 1;
    return true;
}

static bool plan(Backtest *b, Error *error) {
    const BacktestRequest *request = b->request;
    Job whole = job_copy(b->job);
    bool loaded = job_replace_key(&whole, "data.history", json_null(), error) &&
                  dataset_load(&b->whole, &whole, request->as_of, error);
    job_free(&whole);
    if (!loaded || !dataset_check_future(&b->whole, request->as_of, error)) {
        return false;
    }
    if (request->every > 0 &&
        !dataset_check_span(request->every, "--every", &b->whole.draft, error)) {
        return false;
    }
    return choose_folds(b, error);
}

/* Folds that are there already count only if they came from this same job, data and plan. */
static bool claim_folder(const Backtest *b, Error *error) {
    uint64_t job = 0;
    if (!job_fingerprint(&job, b->job, error)) {
        return false;
    }
    json_t *starts = json_array();
    for (int i = 0; i < b->folds; i++) {
        json_push(&starts, json_string(time_brief(b->starts[i]).text));
    }
    json_t *now = json_pack("{ss so ss}", "job", text_of_hash(job).text, "folds", starts, "data",
                            text_of_hash(b->whole.fingerprint).text);
    char *text = json_dumps(now, JSON_SORT_KEYS | JSON_INDENT(2));
    char *before = NULL;
    size_t size = 0;
    Path path;
    bool ok = (text || error_memory(error)) &&
              path_format(&path, error, "%s/plan.json", b->request->folder);
    if (ok && path_exists(path.text)) {
        ok = file_read(&before, &size, path.text, MAX_SETTINGS_BYTES * 2, error) &&
             (strcmp(text, before) == 0 ||
              error_input(error,
                          "%s holds a backtest of another job, data or dates; choose another "
                          "folder, or remove it",
                          b->request->folder));
    } else if (ok) {
        ok = file_replace(path.text, text, strlen(text), error);
    }
    free(before);
    free(text);
    json_decref(now);
    return ok;
}

static bool fold_path(Path *path, const Backtest *b, int fold, const char *name, Error *error) {
    return path_format(path, error, "%s/folds/%04d%s", b->request->folder, fold + 1, name);
}

/* Dates in the job's split would not move with the folds, so they become shares. */
static bool fold_job(Job *job, const Backtest *b, Error *error) {
    *job = job_copy(b->job);
    bool dated = job->split.validation.kind == CUT_DATE || job->split.test.kind == CUT_DATE;
    return !dated || job_replace_key(job, "split", json_null(), error);
}

static bool load_fold(Model *model, const Backtest *b, int fold, Error *error) {
    Path path;
    return fold_path(&path, b, fold, "", error) && model_load(model, path.text, error);
}

/* Puts a trained fold before the serving policy, as tftd would its run. */
static bool judge_fold(Backtest *b, int fold, Error *error) {
    Model model = {0};
    bool ok = load_fold(&model, b, fold, error);
    if (ok) {
        serving_apply(&b->standing, fold + 1,
                      serving_decide(&b->standing, fold + 1, model.about.outcome));
        json_push(&b->fold_reports,
                  json_pack("{si ss ss sb ss}", "fold", fold + 1, "from",
                            time_brief(b->starts[fold]).text, "verdict", model.about.verdict,
                            "warm", model.about.ancestry != NULL, "served",
                            b->standing.baseline ? "baseline" : "model"));
    }
    model_free(&model);
    return ok;
}

static bool train_fold(const Backtest *b, int fold, Error *error) {
    Path folder;
    Path done;
    Path parent;
    if (!fold_path(&folder, b, fold, "", error) ||
        !fold_path(&done, b, fold, "/report.json", error) ||
        !fold_path(&parent, b, (int)b->standing.current - 1, "/model.safetensors", error)) {
        return false;
    }
    if (path_exists(done.text)) {
        return true;
    }
    bool warm = b->job->training.warm_start && b->standing.current;
    TrainRequest request = {.folder = folder.text,
                            .as_of = b->starts[fold],
                            .parent = warm ? parent.text : NULL,
                            .resume = path_exists(folder.text),
                            .backtest = true,
                            .page = b->request->page,
                            .watcher = b->request->watcher};
    log_info("fold %d of %d, as of %s", fold + 1, b->folds, time_brief(request.as_of).text);
    Job job = {0};
    json_t *report = fold_job(&job, b, error) ? train(b->device, &job, &request, error) : NULL;
    job_free(&job);
    json_decref(report);
    if (!report && error->kind == ERROR_STOPPED) {
        return error_stopped(error, "stopped in fold %d; the same command goes on", fold + 1);
    }
    return (report || error_prefix(error, "fold %d", fold + 1)) &&
           fold_path(&folder, b, fold, "/checkpoints", error) &&
           (!ranks_leads(ops_ranks(b->device->ops)) || folder_remove(folder.text, error));
}

/* Ranks that are apart take the folds in turn; otherwise they train each fold together. */
static bool train_folds(Backtest *b, Error *error) {
    Ranks *ranks = b->request->ranks;
    bool in_turn = ranks && !ops_ranks(b->device->ops);
    bool ok = true;
    for (int fold = in_turn ? ranks->rank : 0; ok && fold < b->folds;
         fold += in_turn ? ranks->size : 1) {
        ok = train_fold(b, fold, error);
        if (ok && b->job->training.warm_start) { /* the next continues from what is served */
            ok = judge_fold(b, fold, error);
        }
    }
    double stopped = !ok;
    return (ok || error->kind == ERROR_STOPPED) && ranks_meet(ranks, error) &&
           ranks_sum(ranks, &stopped, 1, error) && ok &&
           (stopped == 0 || error_stopped(error, "stopped; the same command goes on"));
}

static bool watch_forecast(void *context, const Forecast *forecast, Error *error) {
    Backtest *b = context;
    const volatile sig_atomic_t *stop = b->request->watcher.stop;
    return score_add(&b->score, forecast, error) && fan_chart_add(&b->fan_chart, forecast, error) &&
           (!stop || !*stop || error_stopped(error, "stopped; the same command goes on"));
}

static bool forecast_fold(Backtest *b, int fold, Output *output, Error *error) {
    if (!judge_fold(b, fold, error)) {
        return false;
    }
    PredictRequest request = {.as_of = b->whole.newest,
                              .from = b->starts[fold],
                              .to = b->starts[fold + 1] - 1,
                              .baseline_only = b->standing.baseline != 0,
                              .watch = watch_forecast,
                              .watcher = b};
    Model model = {0};
    Dataset dataset = {0};
    bool ok = load_fold(&model, b, (int)serving_model(&b->standing) - 1, error);
    ok = ok && job_replace_key(&model.job, "data.database",
                               json_string_nocheck(b->job->data.database), error);
    ok = ok && predict_read(&dataset, &model, &request, error);
    ok = ok && predict_run(b->device->ops, &model, &dataset, &request, output_add, output, error);
    dataset_free(&dataset);
    model_free(&model);
    return ok;
}

static bool forecast_folds(Backtest *b, Error *error) {
    AtomicFile file;
    Path path;
    if (!path_format(&path, error, "%s/forecasts.csv", b->request->folder) ||
        !score_create(&b->score, &b->whole.panel, b->starts[0], TIME_MAX, error) ||
        !atomic_file_open(&file, path.text, error)) {
        return false;
    }
    Output output = {.stream = atomic_file_stream(&file), .format = FORMAT_CSV};
    bool ok = output.stream || error_memory(error);
    b->score.as_served = true;
    b->standing = (Standing){0};
    json_array_clear(b->fold_reports);
    for (int fold = 0; ok && fold < b->folds; fold++) {
        ok = forecast_fold(b, fold, &output, error);
    }
    ok = output_finish(&output, ok, error);
    if (output.stream) {
        fclose(output.stream);
    }
    if (!ok) {
        atomic_file_abandon(&file);
    }
    return ok && atomic_file_commit(&file, error);
}

static json_t *describe(const Backtest *b, Error *error) {
    Verdict verdict;
    json_t *test = score_describe(&verdict, &b->score, error);
    json_t *report =
        json_pack("{sO sO ss ss sO sO so sO}", "verdict", json_at(test, "verdict"), "outcome",
                  json_at(test, "outcome"), "baseline", b->score.baseline, "version", TFTD_VERSION,
                  "test", test, "folds", b->fold_reports, "fans",
                  b->fan_chart.by_symbol ? json_incref(b->fan_chart.by_symbol) : json_object(),
                  "job", b->job->document);
    json_decref(test);
    return report || error_memory(error) ? report : NULL;
}

static bool open_folder(int *lock, const Backtest *b, Error *error) {
    const char *folder = b->request->folder;
    return folder_make(folder, error) && folder_lock(lock, folder, "tft", error) &&
           claim_folder(b, error);
}

static bool conclude(json_t **report, Backtest *b, Error *error) {
    if (!ranks_leads(b->request->ranks)) {
        *report = json_null();
        return true;
    }
    *report = forecast_folds(b, error) ? describe(b, error) : NULL;
    return *report && report_write(b->request->folder, *report, b->request->page, error);
}

json_t *backtest(DeviceChoice *device, const Job *job, const BacktestRequest *request,
                 Error *error) {
    Backtest b = {.device = device, .job = job, .request = request, .fold_reports = json_array()};
    json_t *report = NULL;
    int lock = -1;
    Ranks *ranks = request->ranks;
    bool ok = plan(&b, error);
    ok = ok && (!ranks_leads(ranks) || open_folder(&lock, &b, error));
    ok = ok && ranks_meet(ranks, error);
    ok = ok && ranks_agree(ranks, b.whole.fingerprint, "data", error);
    ok = ok && train_folds(&b, error);
    ok = ok && conclude(&report, &b, error);
    ok = ok && ranks_meet(ranks, error);
    if (lock >= 0) {
        close(lock);
    }
    json_decref(b.fold_reports);
    json_decref(b.fan_chart.by_symbol);
    score_free(&b.score);
    free(b.starts);
    dataset_free(&b.whole);
    if (!ok) {
        json_decref(report);
    }
    return ok ? report : NULL;
}
