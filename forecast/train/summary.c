/* The end of a run: calibrating the model, scoring it, and saying what was done. */
#include "base/macros.h"
#include "base/version.h"
#include "data/describe.h"
#include "forecast/explain.h"
#include "forecast/score/fan_chart.h"
#include "forecast/score/score.h"
#include "forecast/train/calibrate.h"
#include "forecast/train/training.h"

typedef struct Reporter {
    Training *run;
    Forecaster *forecaster;
    Score score;
    FanChart fan_chart;
    json_t *report;
} Reporter;

static bool add_and_tell(void *context, const Forecast *forecast, Error *error) {
    Reporter *r = context;
    bool is_test = r->score.until == TIME_MAX;
    return score_add(&r->score, forecast, error) &&
           (!is_test || fan_chart_add(&r->fan_chart, forecast, error)) &&
           training_tell(r->run, "scoring", false, error);
}

/* False if `part` is NULL, and then `error` already says why. */
static bool add_part(Reporter *r, const char *name, json_t *part) {
    json_put(&r->report, name, part);
    return part != NULL;
}

static bool add_score(Reporter *r, const char *name, const Origins *origins, Time from, Time until,
                      Error *error) {
    bool ok = score_create(&r->score, &r->run->data.panel, from, until, error) &&
              forecaster_run(r->forecaster, origins, add_and_tell, r, error) &&
              add_part(r, name, score_describe(&r->score, error));
    score_free(&r->score);
    return ok;
}

static json_t *describe_training(const Training *run, bool calibrated, double table_error) {
    const TrainingState *s = &run->state;
    const Model *model = &run->model;
    return json_pack(
        "{ss sI sI sI sI sI so so so sb sb sO? sO? ss sf sO}", "device", ops_info(run->ops)->name,
        "parameters", (json_int_t)params_count(&model->network->params), "steps",
        (json_int_t)s->steps_taken, "total_steps", (json_int_t)run->total_steps, "best_step",
        (json_int_t)s->best_step, "skipped_steps", (json_int_t)s->skipped, "seconds",
        json_figure(training_seconds(run)), "windows_per_second",
        json_figure(model->job.training.batch * s->timed_steps / s->step_seconds), "baseline_loss",
        json_figure(s->baseline_loss), "calibrated", calibrated, "refitted",
        model->scored_weights != NULL, "ancestry", json_at(model->about, "ancestry"), "cold_start",
        json_at(model->about, "cold_start"), "trained_through",
        time_brief(model->seen.trained).text, "table_error", table_error, "history", s->history);
}

static bool add_all(Reporter *r, const float *weights, Error *error) {
    Training *run = r->run;
    const Panel *panel = &run->data.panel;
    Split split = run->data.split;
    bool calibrated = false;
    double table_error = 0;
    bool ok = calibrate(&calibrated, &run->model, r->forecaster, &run->validation, split, error) &&
              add_score(r, "validation", &run->validation, split.validation, split.test, error) &&
              add_score(r, "test", &run->test, split.test, TIME_MAX, error) &&
              forecaster_table_error(&table_error, r->forecaster, error);
    origins_thin(&run->sample, EXPLAINED_WINDOWS);
    ok = ok &&
         add_part(r, "explanation",
                  explain(run->ops, &run->model, weights, panel, &run->sample, error)) &&
         add_part(r, "data", dataset_describe(&run->data, error));
    json_put(&r->report, "training", describe_training(run, calibrated, table_error));
    json_put(&r->report, "fans", r->fan_chart.by_symbol ? r->fan_chart.by_symbol : json_object());
    json_put(&r->report, "job", json_incref(run->model.job.document));
    return ok;
}

/* The report leads with the test dates' verdict, and the model carries it too. */
static bool add_verdict(Reporter *r, Error *error) {
    static const char *const keys[] = {"verdict", "outcome"};
    json_t **about = &r->run->model.about;
    for (int i = 0; i < COUNT_OF(keys); i++) {
        json_t *value = json_at(json_at(r->report, "test"), keys[i]);
        json_put(about, keys[i], json_incref(value));
        json_put(&r->report, keys[i], json_incref(value));
    }
    json_put(about, "data_through", json_string(time_brief(r->run->data.newest).text));
    json_put(about, "test_from", json_string(time_brief(r->run->data.split.test).text));
    return (*about && r->report) || error_memory(error);
}

json_t *training_report(Training *run, Error *error) {
    Model *model = &run->model;
    const float *weights = model->scored_weights ? model->scored_weights : model->weights;
    Tensor shared = forecaster_share_weights(run->ops, model, weights);
    SharedSource source = forecaster_share(run->ops, model, &run->data.panel, NULL);
    Reporter r = {.run = run,
                  .report = json_pack("{sn sn ss ss}", "verdict", "outcome", "baseline",
                                      baseline_name(&model->job), "version", TFTD_VERSION)};
    r.forecaster = forecaster_create(run->ops, model, &run->data.panel, source.views, shared,
                                     run->validation.count, error);
    bool ok = r.forecaster && training_tell(run, "scoring", true, error) &&
              add_all(&r, weights, error) && add_verdict(&r, error);
    forecaster_destroy(r.forecaster);
    source_unshare(run->ops, &source);
    ops_unshare(run->ops, &shared);
    if (!ok) {
        json_decref(r.report);
    }
    return ok ? r.report : NULL;
}
