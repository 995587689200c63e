#include "forecast/train/walk.h"

#include "base/version.h"
#include "forecast/book/book_ledger.h"
#include "forecast/book/book_output.h"
#include "forecast/book/books.h"
#include "forecast/output.h"
#include "forecast/risk/ledger.h"
#include "forecast/score/fan_chart.h"
#include "forecast/score/score_json.h"

typedef struct CsvFile {
    AtomicFile file;
    Rows rows;
} CsvFile;

typedef struct Walk {
    Backtest *backtest;
    Score score, fold_score;
    FanChart fan_chart;
    Ledger ledger;
    BookLedger book_ledger;
    CsvFile forecasts, risk, books;
    int fold; /* in hand, from 1 */
    json_t *folds;
} Walk;

bool backtest_fold_path(Path *path, const Backtest *b, int fold, const char *name, Error *error) {
    return path_format(path, error, "%s/folds/%04d%s", b->request->folder, fold + 1, name);
}

static bool load_fold(Model *model, const Backtest *b, int fold, Error *error) {
    Path path;
    return backtest_fold_path(&path, b, fold, "", error) && model_load(model, path.text, error);
}

bool backtest_judge(Backtest *b, int fold, json_t **about, Error *error) {
    Model model = {0};
    bool ok = load_fold(&model, b, fold, error);
    Candidate candidate = {.model = fold + 1,
                           .outcome = model.about.outcome,
                           .interval = model.fit.interval,
                           .lead = b->standing.current
                                       ? b->starts[fold] - b->starts[b->standing.current - 1]
                                       : TIME_MAX};
    if (ok) {
        serving_apply(&b->standing, candidate.model, serving_decide(&b->standing, &candidate));
    }
    if (ok && about) {
        *about = json_pack("{si ss ss sb ss sI}", "fold", fold + 1, "from",
                           time_brief(b->starts[fold]).text, "model_verdict", model.about.verdict,
                           "warm", model.about.ancestry != NULL, "served",
                           b->standing.baseline ? "baseline" : "model", "served_fold",
                           (json_int_t)serving_model(&b->standing));
    }
    model_free(&model);
    return ok;
}

static bool write_rows(void *walk, const Published *published, Error *error) {
    Walk *w = walk;
    Output forecasts = {.rows = &w->forecasts.rows, .fold = w->fold};
    Output risk = {.rows = &w->risk.rows, .fold = w->fold};
    return output_quantiles(&forecasts, published, error) && output_risk(&risk, published, error);
}

static bool check_stop(const Walk *w, Error *error) {
    const volatile sig_atomic_t *stop = w->backtest->request->watcher.stop;
    return !stop || !*stop || error_stopped(error, "stopped; the same command goes on");
}

static bool watch_book(void *walk, const BookFigures *figures, Error *error) {
    Walk *w = walk;
    BookOutput output = {.rows = &w->books.rows, .fold = w->fold};
    return check_stop(w, error) && book_output_add(&output, figures, error) &&
           book_ledger_add(&w->book_ledger, figures, error);
}

static bool watch(void *walk, const Forecast *f, Error *error) {
    Walk *w = walk;
    if (!check_stop(w, error)) {
        return false;
    }
    fan_chart_add(&w->fan_chart, f);
    Publisher publisher = {.sink = write_rows, .context = w};
    return publisher_add(&publisher, f, error) && score_add(&w->score, f, error) &&
           score_add(&w->fold_score, f, error) && ledger_add(&w->ledger, f, error);
}

static bool forecast(Walk *w, int fold, Error *error) {
    const Backtest *b = w->backtest;
    StreamRequest request = {.as_of = dataset_as_of(&b->whole, b->whole.newest),
                             .from = b->starts[fold],
                             .to = b->starts[fold + 1] - 1,
                             .baseline_only = b->standing.baseline != 0};
    Model model = {0};
    Books books = {0};
    w->fold = fold + 1;
    bool ok = load_fold(&model, b, (int)serving_model(&b->standing) - 1, error);
    ok = ok && job_replace_key(&model.job, "data.database",
                               json_string_nocheck(b->job->data.database), error);
    if (ok && (b->job->risk.positions || model.job.risk.positions)) { /* the folds may be older */
        ok =
            job_replace_key(&model.job, "risk.positions", json_text(b->job->risk.positions), error);
    }
    ok = ok && books_open(&books, b->device->ops, &model, &request, NULL, error);
    ok = ok && books_check(&books, error);
    ok = ok && books_forecast(&books, watch, w, error);
    ok = ok && books_report(&books, watch_book, w, error);
    books_close(&books);
    model_free(&model);
    return ok;
}

static Score score_of_folds(const Backtest *b, int first, int end) {
    Score score = score_create(&b->whole.panel, b->starts[first], b->starts[end]);
    score.until = TIME_MAX; /* an origin's outcomes count, even if they come in the next fold */
    score.as_served = true;
    return score;
}

static bool walk_fold(Walk *w, int fold, Error *error) {
    static const char *const keys[] = {"verdict", "outcome", "skill", "coverage", NULL};
    json_t *about = NULL;
    Verdict verdict;
    bool ok = backtest_judge(w->backtest, fold, &about, error);
    w->fold_score = score_of_folds(w->backtest, fold, fold + 1);
    w->fold_score.is_brief = true;
    ok = ok && forecast(w, fold, error);
    json_t *score = ok ? score_describe(&verdict, &w->fold_score) : NULL;
    for (const char *const *key = keys; *key; key++) {
        json_put(&about, *key, json_incref(json_at(score, *key)));
    }
    json_push(&w->folds, about);
    json_decref(score);
    score_free(&w->fold_score);
    return score != NULL;
}

static bool open_csv(CsvFile *csv, const Backtest *b, const char *name, Error *error) {
    Path path;
    if (!path_format(&path, error, "%s/%s", b->request->folder, name) ||
        !atomic_file_open(&csv->file, path.text, error)) {
        return false;
    }
    csv->rows = (Rows){
        .stream = atomic_file_stream(&csv->file), .format = FORMAT_CSV, .exact = b->request->exact};
    if (!csv->rows.stream) {
        atomic_file_abandon(&csv->file);
    }
    return csv->rows.stream || error_errno(error, ERROR_FAILED, "cannot write %s", path.text);
}

static bool close_csv(CsvFile *csv, bool ok, Error *error) {
    if (!csv->rows.stream) {
        return ok;
    }
    ok = rows_finish(&csv->rows, ok, error);
    fclose(csv->rows.stream);
    if (!ok) {
        atomic_file_abandon(&csv->file);
    }
    return ok && atomic_file_commit(&csv->file, error);
}

static json_t *describe(const Walk *w) {
    Verdict verdict;
    json_t *test = score_describe(&verdict, &w->score);
    json_t *report = json_pack(
        "{ss ss ss ss so sO so sO}", "verdict", verdict.text, "outcome",
        outcome_name(verdict.outcome), "baseline", members_baseline_of(w->backtest->job)->name,
        "version", TFTD_VERSION, "test", test, "folds", w->folds, "fans",
        w->fan_chart.by_symbol ? json_incref(w->fan_chart.by_symbol) : json_object(), "job",
        w->backtest->job->document);
    ledger_describe(&report, &w->ledger);
    if (w->backtest->job->risk.positions) {
        book_ledger_describe(&report, &w->book_ledger, w->backtest->job);
    }
    return report;
}

json_t *backtest_walk(Backtest *b, Error *error) {
    Walk w = {.backtest = b, .ledger = {.job = b->job}, .folds = json_array()};
    b->standing = (Standing){0};
    w.score = score_of_folds(b, 0, b->folds);
    bool ok = open_csv(&w.forecasts, b, "forecasts.csv", error);
    ok = ok && (b->job->risk.levels.count == 0 || open_csv(&w.risk, b, "risk.csv", error));
    ok = ok && (!b->job->risk.positions || open_csv(&w.books, b, "books.csv", error));
    for (int fold = 0; ok && fold < b->folds; fold++) {
        ok = walk_fold(&w, fold, error);
    }
    ok = close_csv(&w.forecasts, ok, error);
    ok = close_csv(&w.risk, ok, error);
    ok = close_csv(&w.books, ok, error);
    json_t *report = ok ? describe(&w) : NULL;
    json_decref(w.folds);
    json_decref(w.fan_chart.by_symbol);
    ledger_free(&w.ledger);
    book_ledger_free(&w.book_ledger);
    score_free(&w.score);
    return report;
}
