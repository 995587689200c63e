#include "data/anchor/anchor_fit.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "data/anchor/anchor.h"
#include "data/anchor/garch.h"
#include "data/anchor/ridge.h"
#include "data/baseline/frames.h"
#include "data/baseline/residuals.h"
#include "data/inputs/families.h"
#include "data/split.h"

enum { MOST_ROWS = 1 << 17, MOST_OUTCOMES = 1 << 20 };

/* What is kept of each sampled row and step, after its terms. */
enum { RESPONSE = STEP_TERMS, BASELINE_SCALE, PATH, STEP_VALUES };

#define MEAN_SIZE_OF_NORMAL 0.7978845608028654 /* so that a scale is about a deviation */

/* One return says little of its own scale; the bars on the way to it, and their ranges, say more.
 */
#define PATH_SHARE 0.9
#define RANGE_SHARE 0.7

#define MOST_RESPONSE 1e3

typedef struct Sample {
    Time until;
    Origins origins;
    int32_t *places; /* of each origin, among the ridge's rows */
    Ridge ridge;
    float *steps; /* [horizon, STEP_VALUES, rows] */
} Sample;

/* A column of a volatility's job that is signed, and says nothing of its next value, holds returns.
 */
static bool looks_like_returns(const Panel *p, const Origins *origins, int feature) {
    const Feature *f = &p->fit->features[feature];
    Scaler scaler = p->fit->pooled.scalers[feature];
    double squares = 0;
    double products = 0;
    for (int64_t i = 0; i < origins->count; i++) {
        const float *x = p->values + (int64_t)origins->rows[i] * p->fit->feature_count + feature;
        squares += *x * *x;
        products += *x * x[-p->fit->feature_count];
    }
    return f->family == &input_column && f->role == ROLE_OBSERVED && f->type == INPUT_REAL &&
           fabs(scaler.mean) < 0.3 * scaler.deviation && fabs(products) < 0.2 * squares;
}

static int find_returns(const Panel *p, const Origins *origins) {
    bool lacks = kind_is_volatility(p->kind) && !fit_has(p->fit, &input_bar_return);
    for (int i = 0; lacks && i < p->fit->feature_count; i++) {
        if (looks_like_returns(p, origins, i)) {
            return i;
        }
    }
    return -1;
}

/* Puts the origins into folds of about as many rows, by date. */
static bool place_origins(Sample *s, const Panel *p, Error *error) {
    int64_t count = s->origins.count;
    double *times = NULL;
    double cuts[RIDGE_FOLDS];
    if (!MEMORY_NEW(s->places, count, error) || !MEMORY_NEW(times, count, error)) {
        return false;
    }
    for (int64_t i = 0; i < count; i++) {
        times[i] = (double)p->times[s->origins.rows[i]];
    }
    for (int fold = 0; fold < RIDGE_FOLDS; fold++) {
        cuts[fold] = quantile_of(times, count, (fold + 1.0) / RIDGE_FOLDS);
    }
    free(times);
    int32_t placed = 0;
    for (int fold = 0; fold < RIDGE_FOLDS; fold++) {
        for (int64_t i = 0; i < count; i++) {
            double time = (double)p->times[s->origins.rows[i]];
            if (time <= cuts[fold] && (fold == 0 || time > cuts[fold - 1])) {
                s->places[i] = placed++;
            }
        }
        s->ridge.starts[fold + 1] = placed;
    }
    return true;
}

/* A bar's variance, as well as its return and its range can tell it. */
static double variance_at(const Sources *s, int64_t i) {
    double square = s->move[i] * s->move[i];
    double whole = s->has_bar ? whole_bar_variance(&s->bar, i) : NAN;
    double season = panel_fit(s->panel, s->symbol)->profile[s->panel->bars[s->first + i].slot];
    return isnan(whole) ? square : square + RANGE_SHARE * (whole * exp(-2 * season) - square);
}

static void take_row(Sample *s, const Terms *t, int64_t row, int64_t place, int64_t end) {
    const Panel *p = t->sources.panel;
    int64_t rows = s->ridge.rows;
    float terms[MAX_HORIZON * STEP_TERMS];
    Frame frames[MAX_HORIZON];
    double unit = frame_unit(p, row);
    double path = p->kind->relative ? 0 : NAN;
    for (int k = 0; k < t->count; k++) {
        s->ridge.columns[k * rows + place] = t->columns[k * t->room + row - t->sources.first];
    }
    terms_by_step(terms, t, row);
    frames_of_baseline(frames, p, t->sources.symbol, row, NULL);
    for (int64_t h = 0; h < p->job->horizon; h++) {
        float *out = s->steps + h * STEP_VALUES * rows + place;
        double miss = (panel_outcome(p, row, (int)h + 1, end) - frames[h].center) / unit;
        for (int k = 0; k < STEP_TERMS; k++) {
            out[k * rows] = terms[h * STEP_TERMS + k];
        }
        out[RESPONSE * rows] =
            isnan(miss) ? NAN : (float)CLAMP(miss, -MOST_RESPONSE, MOST_RESPONSE) + out[0];
        int64_t ahead = row - t->sources.first + h + 1;
        path += ahead < t->sources.count && !isnan(path) ? variance_at(&t->sources, ahead) : NAN;
        out[PATH * rows] = (float)sqrt(path / (double)(h + 1)) / p->bars[row].unit;
        out[BASELINE_SCALE * rows] = (float)(frames[h].scale / unit);
    }
}

static void take_run(void *sample, const Terms *t, int64_t from) {
    Sample *s = sample;
    int64_t end = panel_row_at(t->sources.panel, t->sources.symbol, s->until);
    int64_t stop = origins_before(&s->origins, t->sources.first + t->sources.count);
    for (int64_t i = origins_before(&s->origins, from); i < stop; i++) {
        take_row(s, t, s->origins.rows[i], s->places[i], end);
    }
}

static void fit_step(Regression *r, Sample *s, int h, bool has_location) {
    Ridge *ridge = &s->ridge;
    int64_t rows = ridge->rows;
    int shared = r->terms - STEP_TERMS;
    float *own = s->steps + (int64_t)h * STEP_VALUES * rows;
    float *responses = own + RESPONSE * rows;
    memcpy(ridge->columns + shared * rows, own, sizeof *own * (size_t)(STEP_TERMS * rows));
    ridge_prepare(ridge, h == 0 ? 0 : shared);
    if (has_location) {
        ridge_fit(anchor_weights(r, h, LOCATION), ridge, responses, RIDGE_HUBER);
    }
    for (int64_t i = 0; i < rows; i++) {
        float miss = responses[i] - (has_location ? ridge->sums[i] : 0);
        responses[i] = fabsf(miss) / (own[BASELINE_SCALE * rows + i] * (float)MEAN_SIZE_OF_NORMAL);
        float path = own[PATH * rows + i];
        responses[i] += isnan(path) ? 0 : (float)PATH_SHARE * (path - responses[i]);
    }
    ridge_fit(anchor_weights(r, h, SCALE), ridge, responses, RIDGE_GAMMA);
}

static bool fit_weights(Regression *r, Sample *s, const TermPlan *plan, Error *error) {
    const Panel *p = plan->panel;
    int64_t horizon = p->job->horizon;
    r->terms = s->ridge.width = plan->count + STEP_TERMS;
    free(r->weights);
    if (!MEMORY_NEW(r->weights, 2 * horizon * (r->terms + 1), error)) {
        return false;
    }
    if (s->origins.count == 0) {
        return true;
    }
    if (!place_origins(s, p, error) || !ridge_create(&s->ridge, error) ||
        !MEMORY_NEW(s->steps, horizon * STEP_VALUES * s->ridge.rows, error)) {
        return false;
    }
    if (!terms_visit(plan, s->until, take_run, s, error)) {
        return false;
    }
    for (int h = 0; h < horizon; h++) {
        fit_step(r, s, h, !p->kind->relative);
    }
    return true;
}

static void sample_free(Sample *s) {
    free(s->origins.rows);
    free(s->places);
    free(s->steps);
    ridge_free(&s->ridge);
}

static void find_regression(Frame *frames, const Panel *panel, const PanelSymbol *symbol,
                            int64_t row) {
    frames_of_baseline(frames, panel, symbol, row, NULL);
    for (int h = 0; h < panel->job->horizon; h++) {
        frames[h] = frame_of_regression(panel, row, h, frames[h]);
    }
}

static void find_garch(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    double factors[MAX_HORIZON];
    frames_of_baseline(frames, panel, symbol, row, NULL);
    garch_factors(factors, panel, symbol, row);
    for (int h = 0; h < panel->job->horizon; h++) {
        frames[h].scale *= factors[h];
    }
}

static bool fit_quantiles(Fit *fit, const Panel *p, Time until, Error *error) {
    Regression *r = &fit->regression;
    int64_t count = (int64_t)p->job->horizon * p->job->quantiles.count;
    if (!r->quantiles &&
        (!MEMORY_NEW(r->quantiles, count, error) || !MEMORY_NEW(r->garch_quantiles, count, error) ||
         !MEMORY_NEW(r->tails, TAIL_COUNT * count, error))) {
        return false;
    }
    if (!p->kind->relative) {
        return residuals_quantiles(r->quantiles, NULL, find_regression, p, until, error);
    }
    return residuals_quantiles(r->quantiles, r->tails + TAIL_REGRESSION * count, find_regression, p,
                               until, error) &&
           residuals_quantiles(fit->baseline_quantiles, r->tails + TAIL_BASELINE * count,
                               frames_as_they_came, p, until, error) &&
           residuals_quantiles(r->garch_quantiles, r->tails + TAIL_GARCH * count, find_garch, p,
                               until, error);
}

bool anchor_fit(Fit *fit, Panel *p, Time until, Error *error) {
    Regression *r = &fit->regression;
    Sample sample = {.until = until};
    TermPlan plan = {0};
    bool ok = !p->kind->prices || (garch_fit(fit, p, until, error) && garch_apply(p, error));
    ok = ok && split_origins(&sample.origins, p, TIME_MIN, until, error);
    r->windows = sample.origins.count;
    origins_thin(&sample.origins, MIN(MOST_ROWS, MOST_OUTCOMES / p->job->horizon));
    r->returns = find_returns(p, &sample.origins);
    ok = ok && terms_plan(&plan, p, error);
    ok = ok && fit_weights(r, &sample, &plan, error);
    sample_free(&sample);
    ok = ok && anchor_apply_terms(p, &plan, error);
    terms_free_plan(&plan);
    return ok && fit_quantiles(fit, p, until, error);
}
