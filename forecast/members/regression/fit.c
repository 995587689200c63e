#include "forecast/members/regression/fit.h"

#include "base/sorted.h"
#include "data/spread.h"
#include "forecast/members/regression/apply.h"
#include "forecast/members/regression/learning.h"

enum {
    MOST_ROWS = 1 << 17,
    MOST_OUTCOMES = 1 << 20,
    MOST_STORED_SETS = 64, /* of weights that were learned after the training dates, */
    MOST_STORED_WEIGHTS = 1 << 20,
    MOST_LEARNER_FLOATS = 1 << 22,
    ROWS_PER_TERM = 200, /* with more, a row hardly moves its own fit */
};

/* Of the loss on the validation dates. One turbulent year can give a percent by chance. Where drift
 * is expected, learning need only do no harm. */
#define LEAST_LEARNING_GAIN 0.02
#define LEAST_GAIN_IF_DRIFTING (-0.002)

/* Folds are spans of dates, with about as many rows each. */
static void find_folds(int64_t starts[RIDGE_FOLDS + 1], const Sample *sample) {
    starts[0] = 0;
    for (int fold = 1; fold <= RIDGE_FOLDS; fold++) {
        Time last = sample->times[(sample->rows - 1) * fold / RIDGE_FOLDS];
        starts[fold] = times_before(sample->times, sample->rows, last + 1);
    }
}

/* In a warped frame, the terms that measure volatility say nothing of the center. */
static bool *find_uses(const Terms *terms, const Fit *fit) {
    bool *uses = g_new(bool, terms->count);
    for (int k = 0; k < terms->count; k++) {
        uses[k] = terms->items[k].column->of_level || !recipe_has(&fit->recipe, INGREDIENT_WIDTH);
    }
    return uses;
}

typedef struct Fitting {
    Regression *regression;
    const Sample *sample;
    bool has_center, holds_out;
    const bool *center_uses;
    Ridge ridge;
    double *weights; /* [all folds and then each held out, terms + 1] */
    float *sizes;    /* [rows] */
} Fitting;

static void fit_one(RidgeFit *fit, Fitting *f, int h) {
    Regression *r = f->regression;
    int size = r->terms.count + 1;
    fit->weights = f->weights;
    fit->held_out = f->holds_out ? f->weights + size : NULL;
    ridge_fit(fit, &f->ridge);
    for (int set = 0; set < r->schedule.count; set++) {
        bool is_last = set + 1 == r->schedule.count;
        const double *weights = is_last ? f->weights : f->weights + (int64_t)(set + 1) * size;
        float *out = schedule_set(&r->schedule, set) + regression_place(r, h, fit->loss);
        for (int k = 0; k < size; k++) {
            out[k] = (float)weights[k];
        }
    }
}

static void fit_step(Fitting *f, int h) {
    Regression *r = f->regression;
    const Sample *sample = f->sample;
    const float *responses = sample_extra(sample, h, EXTRA_RESPONSE);
    RidgeFit fits[RIDGE_LOSSES] = {
        [CENTER] = {.loss = RIDGE_HUBER, .responses = responses, .uses = f->center_uses},
        [SCALE] = {.loss = RIDGE_GAMMA, .responses = f->sizes}};
    memcpy(sample->columns + r->terms.shared * sample->rows, sample_step(sample, h, 0),
           sizeof(float) * (size_t)(sample->step_terms * sample->rows));
    ridge_prepare(&f->ridge, h == 0 ? 0 : r->terms.shared);
    if (f->has_center) {
        fit_one(&fits[CENTER], f, h);
    }
    for (int64_t i = 0; i < sample->rows; i++) {
        float center = f->has_center ? f->ridge.fitted[i] : 0;
        f->sizes[i] = sample_size(sample, h, i, responses[i] - center);
    }
    fit_one(&fits[SCALE], f, h);
    if (r->learner.steps) {
        learner_start(&r->learner, &r->terms, h, &f->ridge, fits);
    }
}

static void fit_sample(Regression *r, const Design *design, const Sample *sample, Time until) {
    const Fit *fit = design->sweep.panel->fit;
    int64_t starts[RIDGE_FOLDS + 1];
    find_folds(starts, sample);
    bool *center_uses = find_uses(&r->terms, fit);
    Fitting f = {.regression = r,
                 .sample = sample,
                 .has_center = regression_has_center(fit),
                 .holds_out = sample->rows < (int64_t)ROWS_PER_TERM * r->terms.count &&
                              starts[RIDGE_FOLDS - 1] < sample->rows,
                 .center_uses = center_uses,
                 .ridge = ridge_create(sample->columns, r->terms.count, starts),
                 .weights = g_new(double, (int64_t)(1 + RIDGE_FOLDS) * (r->terms.count + 1)),
                 .sizes = g_new(float, sample->rows)};
    for (int fold = 1; f.holds_out && fold <= RIDGE_FOLDS; fold++) {
        schedule_add(&r->schedule, fold < RIDGE_FOLDS ? sample->times[starts[fold]] : until);
    }
    for (int h = 0; h < design->members->horizon; h++) {
        fit_step(&f, h);
    }
    ridge_free(&f.ridge);
    g_free(f.weights);
    g_free(f.sizes);
    g_free(center_uses);
}

/* The validation dates come first, and the rest only if they showed a gain. */
static void try_learning(Regression *r, const Design *design, const FitDates *dates) {
    const Panel *panel = design->sweep.panel;
    int batch_sets = r->schedule.count;
    double least_gain = panel->kind->drifts ? LEAST_GAIN_IF_DRIFTING : LEAST_LEARNING_GAIN;
    int64_t sets = CLAMP(MOST_STORED_WEIGHTS / r->schedule.size, 2, MOST_STORED_SETS);
    Time period = (dates->complete - dates->split.validation) / sets;
    const Time ends[] = {MIN(dates->split.test - 1, dates->complete), dates->complete};
    for (int part = 0; part < COUNT_OF(ends) && r->learner.steps; part++) {
        Origins origins = learner_origins(&r->learner, panel, ends[part]);
        Sample sample = sample_take(design, &origins, TIME_MAX);
        Lesson lesson = {.design = design,
                         .sample = &sample,
                         .period = MAX(period, regression_period(panel->fit)),
                         .to_the_end = true,
                         .judged_until = dates->split.test};
        double gain = learner_learn(&r->learner, &r->schedule, &lesson);
        if (part == 0 && !(gain > least_gain)) {
            g_clear_pointer(&r->learner.steps, g_free);
            r->schedule.count = batch_sets;
        }
        sample_free(&sample);
        origins_free(&origins);
    }
}

Regression *regression_fit(const Members *members, const Panel *panel, const FitDates *dates) {
    Time until = dates->split.validation;
    Regression *r = g_new0(Regression, 1);
    r->terms = terms_choose(panel);
    r->schedule.size = regression_place(r, members->horizon, 0);
    schedule_add(&r->schedule, TIME_MIN);
    Origins origins = origins_to_learn_from(panel, TIME_MIN, until);
    r->windows = origins.count;
    r->familiar = regression_most_turbulence(panel, &origins);
    origins_thin(&origins, MIN(MOST_ROWS, MOST_OUTCOMES / members->horizon));
    if (origins.count == 0) {
        return r;
    }
    int64_t learner_floats = members->horizon * learner_step_size(&r->terms);
    r->learner = (Learner){
        .through = until - 1,
        .share = (double)origins.count / (double)r->windows,
        .steps = learner_floats <= MOST_LEARNER_FLOATS ? g_new0(float, learner_floats) : NULL};
    Design design;
    design_open(&design, members, &r->terms, panel);
    Sample sample = sample_take(&design, &origins, until);
    fit_sample(r, &design, &sample, until);
    sample_free(&sample);
    origins_free(&origins);
    try_learning(r, &design, dates);
    design_close(&design);
    r->learner.share *=
        (double)spread_count(panel) / panel->symbol_count; /* it will meet them all */
    return r;
}
