#include "forecast/train/backtest.h"

#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/sorted.h"
#include "base/text.h"
#include "forecast/score/report.h"
#include "forecast/train/train.h"
#include "forecast/train/walk.h"
#include <glib.h>

/* Counted from the first, and in whole years by the calendar, so that the starts do not drift. */
static Time start_of(Time from, double every, int64_t ticks) {
    double years = every / (365.25 * DAY);
    if (years != floor(years)) {
        return from + (Time)(every * (double)ticks);
    }
    Date date = date_of(from);
    date.year = (int)fmin(date.year + years * (double)ticks, 9999);
    date.day = MIN(date.day, date_month_length(date.year, date.month));
    return date_to_time(date) + time_of_day(from);
}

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
    b->starts = g_new0(Time, MAX_FOLDS + 1);
    from = MAX(from, p->grid[0]);
    for (int64_t at = first, ticks = 0; at < p->grid_count - 1;) {
        if (b->folds == MAX_FOLDS) {
            return error_input(error, "that is more than %d folds; raise --every", MAX_FOLDS);
        }
        b->starts[b->folds++] = p->grid[at];
        while (request->every > 0 && start_of(from, request->every, ticks) <= p->grid[at]) {
            ticks++;
        }
        int64_t next = request->every > 0 ? times_before(p->grid, p->grid_count,
                                                         start_of(from, request->every, ticks))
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
    bool ok = path_format(&path, error, "%s/plan.json", b->request->folder);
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

/* Dates in the job's split would not move with the folds, so they become shares. */
static bool fold_job(Job *job, const Backtest *b, Error *error) {
    *job = job_copy(b->job);
    bool dated = job->split.validation.kind == CUT_DATE || job->split.test.kind == CUT_DATE;
    return !dated || job_replace_key(job, "split", json_null(), error);
}

static bool train_fold(const Backtest *b, int fold, Error *error) {
    Path folder;
    Path done;
    Path parent;
    if (!backtest_fold_path(&folder, b, fold, "", error) ||
        !backtest_fold_path(&done, b, fold, "/report.json", error) ||
        !backtest_fold_path(&parent, b, (int)b->standing.current - 1, "/model.safetensors",
                            error)) {
        return false;
    }
    if (path_exists(done.text)) {
        return true;
    }
    bool warm = b->job->training.warm_start && b->standing.current;
    TrainRequest request = {.folder = folder.text,
                            .as_of = dataset_as_of(&b->whole, b->starts[fold]),
                            .parent = warm ? parent.text : NULL,
                            .resume = path_exists(folder.text),
                            .backtest = true,
                            .page = b->request->page,
                            .watcher = b->request->watcher};
    log_info("fold %d of %d, as of %s", fold + 1, b->folds, time_brief(b->starts[fold]).text);
    Job job = {0};
    json_t *report = fold_job(&job, b, error) ? train(b->device, &job, &request, error) : NULL;
    job_free(&job);
    json_decref(report);
    if (!report && error->kind == ERROR_STOPPED) {
        return error_stopped(error, "stopped in fold %d; the same command goes on", fold + 1);
    }
    return (report || error_prefix(error, "fold %d", fold + 1)) &&
           backtest_fold_path(&folder, b, fold, "/checkpoints", error) &&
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
            ok = backtest_judge(b, fold, NULL, error);
        }
    }
    double stopped = !ok;
    return (ok || error->kind == ERROR_STOPPED) && ranks_meet(ranks, error) &&
           ranks_sum(ranks, &stopped, 1, error) && ok &&
           (stopped == 0 || error_stopped(error, "stopped; the same command goes on"));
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
    *report = backtest_walk(b, error);
    return *report && report_write(b->request->folder, *report, b->request->page, error);
}

json_t *backtest(DeviceChoice *device, const Job *job, const BacktestRequest *request,
                 Error *error) {
    Backtest b = {.device = device, .job = job, .request = request};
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
    g_free(b.starts);
    dataset_free(&b.whole);
    if (!ok) {
        json_decref(report);
    }
    return ok ? report : NULL;
}
