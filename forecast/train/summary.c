/* The end of a run: calibrating the model, scoring it, and saying what was done. */
#include "base/macros.h"
#include "base/version.h"
#include "data/describe.h"
#include "data/spread.h"
#include "forecast/book/book_report.h"
#include "forecast/calibrate/conformal.h"
#include "forecast/calibrate/online.h"
#include "forecast/explain.h"
#include "forecast/members/regression/regression.h"
#include "forecast/risk/ledger.h"
#include "forecast/score/fan_chart.h"
#include "forecast/score/score_json.h"
#include "forecast/train/training.h"

/* More origins tell no more of a model, if they are of enough symbols. */
enum { MOST_SCORED_ORIGINS = 1 << 18, LEAST_SCORED_SYMBOLS = 100 };

typedef struct Reporter {
    Training *run;
    Forecaster *forecaster;
    Score validation, test;
    FanChart fan_chart;
    Ledger ledger;
    BookReport books;
    int scored_symbols;
    Verdict verdict; /* on the test dates */
    json_t *report;
} Reporter;

static bool add_and_tell(void *context, const Forecast *f, Error *error) {
    Reporter *r = context;
    r->run->share_done = (double)(f->row + 1) / (double)f->panel->rows;
    book_report_take(&r->books, f);
    bool is_test = f->panel->times[f->row] >= r->run->data.split.test;
    if (!score_add(is_test ? &r->test : &r->validation, f, error)) {
        return false;
    }
    if (is_test) {
        fan_chart_add(&r->fan_chart, f);
    }
    return (!is_test || ledger_add(&r->ledger, f, error)) &&
           training_tell(r->run, "scoring", false, error);
}

/* A risk report is about each of the symbols, so it has all. */
static int scoring_stride(const Training *run) {
    int64_t stride = CEIL_DIV(run->validation.count + run->test.count, MOST_SCORED_ORIGINS);
    stride = MIN(stride, spread_count(&run->data.panel) / LEAST_SCORED_SYMBOLS);
    return run->model.job.risk.levels.count > 0 ? 1 : (int)MAX(stride, 1);
}

/* One that was not trained on is trusted only for having been scored. */
static Origins origins_of_report(int *symbols, const Training *run) {
    const Panel *p = &run->data.panel;
    Origins origins = {0};
    int stride = scoring_stride(run);
    int studied = 0;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (s->is_passed_over) {
            continue;
        }
        if (studied++ % stride == 0 || names_find(&p->fit->vetted, s->name) >= 0) {
            origins_add(&origins, p, panel_row_at(p, s, run->data.split.validation),
                        s->first + s->count);
            ++*symbols;
        }
    }
    return origins;
}

static bool forecast_all(Reporter *r, Error *error) {
    Training *run = r->run;
    const Dataset *data = &run->data;
    Calibration calibration = run->model.job.training.calibrate;
    if (calibration == CALIBRATE_ALWAYS &&
        !conformal_fit(&run->model, r->forecaster, &run->validation, data->split.test, error)) {
        return false;
    }
    Origins origins = origins_of_report(&r->scored_symbols, run);
    bool ok = calibration == CALIBRATE_AUTO
                  ? online_learn(&run->model, r->forecaster, &data->panel, &origins,
                                 data->split.validation, dataset_complete_through(data),
                                 add_and_tell, r, error)
                  : forecaster_run(r->forecaster, &origins, add_and_tell, r, error);
    origins_free(&origins);
    return ok;
}

static bool add_scores(Reporter *r, Error *error) {
    const Dataset *d = &r->run->data;
    r->validation = score_create(&d->panel, d->split.validation, d->split.test);
    r->test = score_create(&d->panel, d->split.test, TIME_MAX);
    score_meet(&r->validation, r->run->model.members);
    score_meet(&r->test, r->run->model.members);
    bool ok = forecast_all(r, error);
    if (ok) {
        json_put(&r->report, "validation", score_describe(&r->verdict, &r->validation));
        json_put(&r->report, "test", score_describe(&r->verdict, &r->test));
    }
    score_free(&r->validation);
    score_free(&r->test);
    return ok;
}

static const char *const refit_excuses[REFIT_EXCUSE_COUNT] = {
    [REFIT_NO_STEPS] = "no step did better than where training began",
    [REFIT_NO_TIME] = "it ran out of time",
    [REFIT_WORSE] = "its weights did worse than the scored ones, on dates that they had trained on",
};

static json_t *describe_training(const Training *run, double table_error) {
    const TrainingState *s = &run->state;
    const Model *model = &run->model;
    return json_pack(
        "{si sb so ss sI sI sI sI sI so so so sb sb sO? so ss sf sO}", "ensemble", model->ensemble,
        "regression_learns", regression_of(model->members)->learner.steps != NULL, "refit_skipped",
        json_text(refit_excuses[s->refit_excuse]), "device", ops_info(run->ops)->name, "parameters",
        (json_int_t)params_count(&model->network->params), "steps", (json_int_t)s->steps_taken,
        "total_steps", (json_int_t)run->total_steps, "best_step", (json_int_t)s->best_step,
        "skipped_steps", (json_int_t)s->skipped, "seconds", json_figure(training_seconds(run)),
        "windows_per_second", json_figure(run->batch * s->timed_steps / s->step_seconds),
        "baseline_loss", json_figure(s->baseline_loss), "calibrated",
        model->job.training.calibrate != CALIBRATE_NEVER, "refitted", model->scored_weights != NULL,
        "ancestry", model->about.ancestry, "cold_start",
        json_text(*model->about.cold_start ? model->about.cold_start : NULL), "trained_through",
        time_brief(model->seen.trained).text, "table_error", table_error, "history", s->history);
}

static bool add_all(Reporter *r, Error *error) {
    Training *run = r->run;
    double table_error = 0;
    bool ok = add_scores(r, error) && forecaster_table_error(&table_error, r->forecaster, error);
    json_put(&r->report, "data",
             dataset_describe(&run->data, run->model.members->baseline->member->name));
    ledger_describe(&r->report, &r->ledger);
    if (ok) {
        book_report_describe(&r->report, &r->books);
    }
    json_put(&r->report, "training", describe_training(run, table_error));
    json_put(&r->report, "fans", r->fan_chart.by_symbol ? r->fan_chart.by_symbol : json_object());
    json_put(&r->report, "job", json_incref(run->model.job.document));
    return ok;
}

/* The report leads with the test dates' verdict, and the model carries it too. */
static void add_verdict(Reporter *r) {
    About *about = &r->run->model.about;
    about->outcome = r->verdict.outcome;
    int symbols = r->run->data.panel.symbol_count;
    int scored = r->scored_symbols;
    if (scored < symbols) {
        snprintf(about->verdict, sizeof about->verdict, "%s; scored on %d of %d symbols",
                 r->verdict.text, scored, symbols);
    } else {
        snprintf(about->verdict, sizeof about->verdict, "%s", r->verdict.text);
    }
    json_put(&r->report, "studied_symbols", json_integer(spread_count(&r->run->data.panel)));
    json_put(&r->report, "scored_symbols", json_integer(scored));
    about->data_through = r->run->data.newest;
    about->test_from = r->run->data.split.test;
    json_put(&r->report, "verdict", json_string(about->verdict));
    json_put(&r->report, "outcome", json_string(outcome_name(about->outcome)));
}

json_t *training_report(Training *run, Error *error) {
    Model *model = &run->model;
    const float *weights = model->scored_weights ? model->scored_weights : model->weights;
    SharedSource source = forecaster_share(run->ops, model, &run->data.panel);
    Reporter r = {.run = run,
                  .ledger = {.job = &model->job},
                  .report =
                      json_pack("{sn sn ss ss}", "verdict", "outcome", "baseline",
                                model->members->baseline->member->name, "version", TFTD_VERSION)};
    book_report_open(&r.books, model, &run->data);
    r.forecaster = forecaster_create(run->ops, model, &run->data.panel, &source.views,
                                     run->validation.count, error);
    if (r.forecaster) {
        forecaster_load(r.forecaster, weights, model->ensemble);
    }
    bool ok = r.forecaster && training_tell(run, "scoring", true, error) && add_all(&r, error);
    if (ok) {
        add_verdict(&r);
    }
    ledger_free(&r.ledger);
    book_report_close(&r.books);
    forecaster_destroy(r.forecaster);
    source_unshare(run->ops, &source);
    if (!ok) {
        json_decref(r.report);
    }
    return ok ? r.report : NULL;
}

bool training_explain(json_t **report, Training *run, Error *error) {
    const Model *model = &run->model;
    run->share_done = 0;
    training_tell(run, "explaining", true, error); /* it is too late to stop */
    origins_thin(&run->sample, EXPLAINED_WINDOWS);
    json_t *explanation =
        explain(run->ops, model, model->scored_weights ? model->scored_weights : model->weights,
                &run->data.panel, &run->sample, error);
    json_put(report, "explanation", explanation);
    return explanation != NULL;
}
