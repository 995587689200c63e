#include "forecast/worth/projection.h"

#include "base/linear.h"
#include "forecast/members/regression/design.h"

static float *correlations_of(const Projection *p, int64_t h, int term) {
    return p->correlations + (h * p->width + term) * p->width;
}

/* All of the ridge's rows are in its first fold. */
static void take_step(const Projection *p, int64_t h, const Ridge *ridge) {
    for (int a = 0; a < p->width; a++) {
        p->means[h * p->width + a] = ridge->means[a];
        p->deviations[h * p->width + a] = ridge->deviations[a];
        for (int b = 0; b <= a; b++) {
            float correlation = (float)(ridge->products[a * p->width + b] / (double)ridge->rows);
            correlations_of(p, h, a)[b] = correlation;
            correlations_of(p, h, b)[a] = correlation;
        }
    }
}

Projection projection_create(const Members *members, const Panel *panel, const Origins *origins) {
    const Terms *terms = &regression_of(members)->terms;
    int64_t cells = (int64_t)members->horizon * terms->count;
    Projection p = {.horizon = members->horizon,
                    .width = terms->count,
                    .means = g_new(double, cells),
                    .deviations = g_new(double, cells),
                    .correlations = g_new(float, cells * terms->count),
                    .lambda = terms->count / (double)origins->count};
    Design design;
    design_open(&design, members, terms, panel);
    Sample sample = sample_take(&design, origins, TIME_MAX);
    int64_t starts[RIDGE_FOLDS + 1] = {0};
    for (int fold = 1; fold <= RIDGE_FOLDS; fold++) {
        starts[fold] = sample.rows;
    }
    Ridge ridge = ridge_create(sample.columns, terms->count, starts);
    for (int h = 0; h < p.horizon && p.width > 0; h++) {
        memcpy(sample.columns + terms->shared * sample.rows, sample_step(&sample, h, 0),
               sizeof(float) * (size_t)(sample.step_terms * sample.rows));
        ridge_prepare(&ridge, h == 0 ? 0 : terms->shared);
        take_step(&p, h, &ridge);
    }
    ridge_free(&ridge);
    sample_free(&sample);
    design_close(&design);
    return p;
}

void projection_free(Projection *projection) {
    g_free(projection->means);
    g_free(projection->deviations);
    g_free(projection->correlations);
}

/* [terms + 1]: the guess at a term, as weights of those that stay and then a constant. */
static void find_guess(double *guess, const Projection *p, int64_t h, int term,
                       const bool *is_dropped) {
    const double *means = p->means + h * p->width;
    const double *deviations = p->deviations + h * p->width;
    g_autofree double *matrix = g_new0(double, (int64_t)p->width * p->width);
    for (int a = 0; a < p->width; a++) {
        guess[a] = is_dropped[a] ? 0 : correlations_of(p, h, term)[a];
        for (int b = 0; b <= a && !is_dropped[a]; b++) {
            matrix[a * p->width + b] = is_dropped[b] ? 0 : correlations_of(p, h, a)[b];
        }
        matrix[a * p->width + a] += p->lambda;
    }
    linear_solve(guess, matrix, p->width);
    guess[p->width] = means[term];
    for (int a = 0; a < p->width && isfinite(deviations[term]); a++) {
        guess[a] *= deviations[term] / deviations[a];
        guess[p->width] -= guess[a] * means[a];
    }
}

static void replace(float *weights, int term, const double *guess, int width) {
    double weight = weights[term];
    for (int k = 0; k <= width; k++) {
        weights[k] += (float)(weight * guess[k]);
    }
    weights[term] = 0;
}

void projection_drop(Regression *r, const Projection *p, const bool *is_dropped) {
    double *guess = g_new(double, p->width + 1);
    for (int h = 0; h < p->horizon; h++) {
        for (int term = 0; term < p->width; term++) {
            if (!is_dropped[term]) {
                continue;
            }
            find_guess(guess, p, h, term, is_dropped);
            for (int index = 0; index < r->schedule.count; index++) {
                float *set = schedule_set(&r->schedule, index);
                replace(set + regression_place(r, h, CENTER), term, guess, p->width);
                replace(set + regression_place(r, h, SCALE), term, guess, p->width);
            }
        }
    }
    g_free(guess);
}
