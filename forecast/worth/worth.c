#include "forecast/worth/worth.h"

#include "forecast/forecaster.h"
#include "forecast/score/verdict.h"
#include "forecast/worth/omission.h"

#define SIGNIFICANCE 0.05 /* the chance of calling any useless input significant */
#define LEAST_RISE 0.0005 /* as for a verdict */

typedef struct Worth {
    int feature;
    double rise, p;
    bool is_significant;
} Worth;

typedef struct Appraisal {
    Ops *ops;
    const Origins *origins;
    Time from, to, until; /* the first origin, the last, and the end of the outcomes */
    Omission omission;
    Score whole; /* with every input */
    Worth *worths;
    int count;
} Appraisal;

/* Free the score whether or not this succeeds. */
static bool score_without(Score *score, Appraisal *a, int feature, Error *error) {
    const Model *model = a->omission.model;
    const Panel *panel = a->omission.panel;
    omission_omit(&a->omission, feature);
    *score = score_create(panel, a->from, a->until);
    score->is_brief = true;
    SharedSource source = forecaster_share(a->ops, model, panel);
    Forecaster *forecaster =
        forecaster_create(a->ops, model, panel, &source.views, a->origins->count, error);
    if (forecaster && model->scored_weights) {
        forecaster_load(forecaster, model->scored_weights, model->ensemble);
    }
    bool ok = forecaster && forecaster_run(forecaster, a->origins, score_add, score, error);
    forecaster_destroy(forecaster);
    source_unshare(a->ops, &source);
    return ok;
}

/* The chance of such a rise from an input that is worth nothing; NaN with too few dates. */
static double test_rise(const Score *without, const Score *whole) {
    double *rises = g_new(double, whole->date_count + 1);
    int64_t count = 0;
    for (int64_t i = 0; i < whole->date_count; i++) {
        const Tally *before = &whole->by_date[i].tally;
        const Tally *after = &without->by_date[i].tally;
        if (before->count > 0 && after->count > 0) {
            rises[count++] =
                after->loss[THE_MODEL] / after->count - before->loss[THE_MODEL] / before->count;
        }
    }
    MeanTest test = statistics_test_mean(rises, count, score_overlap(whole), 0);
    g_free(rises);
    return test.mean > 0 ? test.p / 2 : 1 - test.p / 2;
}

static bool appraise(Appraisal *a, int feature, Error *error) {
    Score score;
    bool ok = score_without(&score, a, feature, error);
    if (ok) {
        double rise = score_loss(&score, THE_MODEL) / score_loss(&a->whole, THE_MODEL) - 1;
        a->worths[a->count++] = (Worth){.feature = feature,
                                        .rise = isfinite(rise) ? rise : 0,
                                        .p = test_rise(&score, &a->whole)};
    }
    score_free(&score);
    return ok;
}

static int compare_chances(const void *first, const void *second) {
    double a = fmin(((const Worth *)first)->p, 1);
    double b = fmin(((const Worth *)second)->p, 1);
    return (a > b) - (a < b);
}

static int compare_rises(const void *first, const void *second) {
    const Worth *a = first;
    const Worth *b = second;
    if (a->rise != b->rise) {
        return a->rise > b->rise ? -1 : 1;
    }
    return a->feature - b->feature;
}

static void rank(Worth *worths, int count) {
    qsort(worths, (size_t)count, sizeof *worths, compare_chances);
    for (int i = 0; i < count && worths[i].p < SIGNIFICANCE / (count - i); i++) {
        worths[i].is_significant = worths[i].rise >= LEAST_RISE;
    }
    qsort(worths, (size_t)count, sizeof *worths, compare_rises);
}

static json_t *describe(const Appraisal *a, const Fit *fit) {
    json_t *inputs = json_array();
    for (const Worth *w = a->worths; w < a->worths + a->count; w++) {
        json_push(&inputs, json_pack("{so ss so so sb}", "input",
                                     json_text(omission_label(fit, w->feature).text), "role",
                                     role_names[fit->features[w->feature].role], "rise",
                                     json_figure(w->rise), "p", json_figure(w->p), "significant",
                                     w->is_significant));
    }
    return json_pack("{ss ss sI so so}", "from", time_brief(a->from).text, "to",
                     time_brief(a->to).text, "windows", (json_int_t)a->whole.windows, "loss",
                     json_figure(score_loss(&a->whole, THE_MODEL)), "inputs", inputs);
}

json_t *worth_measure(Ops *ops, Model *model, Panel *panel, const Origins *origins, Time until,
                      Error *error) {
    const Fit *fit = &model->fit;
    Appraisal a = {.ops = ops,
                   .origins = origins,
                   .from = TIME_MAX,
                   .to = TIME_MIN,
                   .until = until,
                   .worths = g_new(Worth, fit->feature_count)};
    for (int64_t i = 0; i < origins->count; i++) {
        a.from = MIN(a.from, panel->times[origins->rows[i]]);
        a.to = MAX(a.to, panel->times[origins->rows[i]]);
    }
    omission_open(&a.omission, model, panel, a.from);
    bool ok = score_without(&a.whole, &a, OMIT_NOTHING, error);
    for (int i = 0; ok && i < fit->feature_count; i++) {
        if (omission_is_input(fit, i)) {
            ok = appraise(&a, i, error);
        }
    }
    rank(a.worths, a.count);
    json_t *out = ok ? describe(&a, fit) : NULL;
    omission_close(&a.omission);
    score_free(&a.whole);
    g_free(a.worths);
    return out;
}
