#include "forecast/members/regression/learning.h"

#include "base/linear.h"

/* In bars, of which at most one a day counts. */
#define HALF_LIFE 730
#define HALF_LIFE_IN_WINDOW 400 /* for a value in a window's frame, such as a power price */

/* Huber's threshold follows the residuals, or a lasting change would count as so many outliers. */
#define THRESHOLD_RATE 0.02f
#define MOST_RISE 4

/* One step's floats. Its terms are standardised as on the training dates, and end with a 1. */
typedef struct StepState {
    int size;                     /* the terms and the constant */
    float *means, *factors;       /* [size] */
    float *uses[RIDGE_LOSSES];    /* [size]: 1 or 0 */
    float *penalties, *threshold; /* [RIDGE_LOSSES], and one */
    float *products;              /* [size, size]: G's lower triangle */
} StepState;

int64_t learner_step_size(const Terms *terms) {
    int64_t size = terms->count + 1;
    return (2 + RIDGE_LOSSES + size) * size + RIDGE_LOSSES + 1;
}

static StepState step_of(const Learner *learner, const Terms *terms, int h) {
    StepState s = {.size = terms->count + 1,
                   .means = learner->steps + h * learner_step_size(terms)};
    s.factors = s.means + s.size;
    s.uses[CENTER] = s.factors + s.size;
    s.uses[SCALE] = s.uses[CENTER] + s.size;
    s.penalties = s.uses[SCALE] + s.size;
    s.threshold = s.penalties + RIDGE_LOSSES;
    s.products = s.threshold + 1;
    return s;
}

void learner_start(Learner *learner, const Terms *terms, int h, const Ridge *ridge,
                   const RidgeFit fits[RIDGE_LOSSES]) {
    StepState s = step_of(learner, terms, h);
    int64_t width = ridge->width;
    for (int64_t a = 0; a < width; a++) {
        s.means[a] = (float)ridge->means[a];
        s.factors[a] = (float)(1 / ridge->deviations[a]);
        for (int64_t b = 0; b <= a; b++) {
            double sum = 0;
            for (int fold = 0; fold < RIDGE_FOLDS; fold++) {
                sum += ridge->products[(fold * width + a) * width + b];
            }
            s.products[a * s.size + b] = (float)sum;
        }
    }
    s.factors[width] = 1;
    s.products[width * s.size + width] = (float)ridge->rows;
    *s.threshold = (float)fits[CENTER].threshold;
    for (int which = 0; which < RIDGE_LOSSES; which++) {
        const RidgeFit *fit = &fits[which];
        s.penalties[which] = (float)fit->penalty;
        for (int k = 0; k < s.size && fit->weights; k++) {
            s.uses[which][k] = k == width || (s.factors[k] > 0 && (!fit->uses || fit->uses[k]));
        }
    }
}

/* By a hash of its symbol and time. */
static bool is_taken(const Learner *learner, const PanelSymbol *symbol, Time time) {
    uint64_t key = ((uint64_t)time * 0x9e3779b97f4a7c15U) ^ (uint64_t)symbol->number;
    key = (key ^ key >> 29) * 0xbf58476d1ce4e5b9U;
    return (double)(key >> 11) * 0x1p-53 < learner->share;
}

Origins learner_origins(const Learner *learner, const Panel *p, Time until) {
    Origins origins = {0};
    int horizon = p->job->horizon;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t first = MAX(panel_row_at(p, s, learner->through + 1) - horizon, s->first);
        bool is_studied = s->number >= 0 && !s->is_passed_over;
        int64_t end = is_studied ? panel_row_at(p, s, until + 1) - horizon : first;
        for (int64_t row = first; row < end; row++) {
            if (origins_may_train(p, row) && is_taken(learner, s, p->times[row]) &&
                panel_has_window(p, row) && panel_is_sample(p, row)) {
                origins_append(&origins, row);
            }
        }
    }
    return origins;
}

typedef struct Learning {
    const Lesson *lesson;
    const Terms *terms;
    const float *first_weights;
    float *x, *z;                    /* [size]: a row's terms, and the same standardised */
    double *gradients[RIDGE_LOSSES]; /* [size] */
    double *matrix;                  /* [size, size] */
    int *used;
    double saved, outcomes; /* of the loss */
} Learning;

static float dot(const float *weights, const float *x, int size) {
    float sum = 0;
    for (int k = 0; k < size; k++) {
        sum += weights[k] * x[k];
    }
    return sum;
}

/* The gamma loss of the size of what the center leaves. It is about the log of the pinball loss. */
static double loss_of(const Learning *l, const float *weights, int h, int64_t row) {
    const Sample *sample = l->lesson->sample;
    int size = l->terms->count + 1;
    float residual = sample_extra(sample, h, EXTRA_RESPONSE)[row] - dot(weights, l->x, size);
    float log_scale = dot(weights + size, l->x, size);
    return ridge_influence(RIDGE_GAMMA, sample_size(sample, h, row, residual), log_scale, 0) +
           log_scale;
}

/* `weights` are the step's, for its center and then its scale. */
static void add_row(Learning *l, const StepState *s, const float *weights, int h, int64_t row) {
    const Sample *sample = l->lesson->sample;
    float response = sample_extra(sample, h, EXTRA_RESPONSE)[row];
    int shared = l->terms->shared;
    if (isnan(response)) {
        return;
    }
    for (int k = 0; k < s->size - 1; k++) {
        l->x[k] = k < shared ? sample->columns[k * sample->rows + row]
                             : sample_step(sample, h, k - shared)[row];
        l->z[k] = (l->x[k] - s->means[k]) * s->factors[k];
    }
    l->x[s->size - 1] = l->z[s->size - 1] = 1;
    float center = dot(weights, l->x, s->size);
    float size = sample_size(sample, h, row, response - center);
    const float influences[] = {
        [CENTER] = ridge_influence(RIDGE_HUBER, response, center, *s->threshold),
        [SCALE] = ridge_influence(RIDGE_GAMMA, size, dot(weights + s->size, l->x, s->size), 0)};
    float wanted = (float)RIDGE_THRESHOLD * fabsf(response - center);
    *s->threshold += THRESHOLD_RATE * (fminf(wanted, MOST_RISE * *s->threshold) - *s->threshold);
    for (int a = 0; a < s->size; a++) {
        float *products = s->products + (int64_t)a * s->size;
        float own = l->z[a];
        for (int b = 0; b <= a; b++) {
            products[b] += own * l->z[b];
        }
        l->gradients[CENTER][a] += own * influences[CENTER];
        l->gradients[SCALE][a] += own * influences[SCALE];
    }
    if (sample->times[row] < l->lesson->judged_until) {
        l->saved += loss_of(l, l->first_weights + 2 * (int64_t)h * s->size, h, row) -
                    loss_of(l, weights, h, row);
        l->outcomes++;
    }
}

static void take_step(float *weights, const Learning *l, const StepState *s, int which,
                      double forgetting) {
    double *step = l->gradients[which];
    int constant = s->size - 1;
    int count = 0;
    for (int k = 0; k < s->size; k++) {
        if (s->uses[which][k] > 0) {
            double penalty = k == constant ? 0 : s->penalties[which];
            l->used[count] = k;
            step[count++] = step[k] - (1 - forgetting) * penalty * weights[k] / s->factors[k];
        }
    }
    for (int a = 0; a < count; a++) {
        for (int b = 0; b <= a; b++) {
            l->matrix[a * count + b] = s->products[l->used[a] * s->size + l->used[b]];
        }
        l->matrix[a * count + a] += l->used[a] == constant ? 0 : s->penalties[which];
    }
    linear_solve(step, l->matrix, count);
    for (int a = 0; a < count; a++) {
        int k = l->used[a];
        weights[k] += (float)(step[a] * s->factors[k]);
        weights[constant] -= (float)(step[a] * s->factors[k] * s->means[k]);
    }
}

static void learn_block(Learning *l, Learner *learner, Schedule *schedule, int64_t first,
                        int64_t end) {
    const Design *design = l->lesson->design;
    Time time = l->lesson->sample->times[end - 1];
    Time spacing = MAX(design->sweep.panel->fit->interval, DAY);
    bool has_window = recipe_has(&design->sweep.panel->fit->recipe, INGREDIENT_WIDTH);
    double half_life = has_window ? HALF_LIFE_IN_WINDOW : HALF_LIFE;
    double forgetting = exp2(-(double)(time - learner->through) / spacing / half_life);
    float *set = schedule_add(schedule, MAX(time, schedule->from[schedule->count - 1]));
    for (int h = 0; h < design->members->horizon; h++) {
        StepState s = step_of(learner, l->terms, h);
        float *weights = set + 2 * (int64_t)h * s.size;
        for (int64_t i = 0; i < (int64_t)s.size * s.size; i++) {
            s.products[i] *= (float)forgetting;
        }
        memset(l->gradients[CENTER], 0, sizeof(double) * RIDGE_LOSSES * (size_t)s.size);
        for (int64_t row = first; row < end; row++) {
            add_row(l, &s, weights, h, row);
        }
        take_step(weights, l, &s, CENTER, forgetting);
        take_step(weights + s.size, l, &s, SCALE, forgetting);
    }
    learner->through = time;
}

double learner_learn(Learner *learner, Schedule *schedule, const Lesson *lesson) {
    const Sample *sample = lesson->sample;
    int64_t size = lesson->design->terms->count + 1;
    float *first_weights = g_memdup2(schedule_set(schedule, schedule->count - 1),
                                     sizeof(float) * (size_t)schedule->size);
    Learning l = {.lesson = lesson,
                  .terms = lesson->design->terms,
                  .first_weights = first_weights,
                  .x = g_new(float, 2 * size),
                  .gradients = {g_new(double, RIDGE_LOSSES *size)},
                  .matrix = g_new(double, size *size),
                  .used = g_new(int, size)};
    l.z = l.x + size;
    l.gradients[SCALE] = l.gradients[CENTER] + size;
    int64_t first = 0;
    for (int64_t end = 1; end <= sample->rows; end++) {
        Time time = sample->times[end - 1];
        bool is_last = end == sample->rows;
        bool is_due = time - learner->through >= lesson->period || (is_last && lesson->to_the_end);
        if (is_due && (is_last || sample->times[end] > time)) {
            learn_block(&l, learner, schedule, first, end);
            first = end;
        }
    }
    g_free(first_weights);
    g_free(l.x);
    g_free(l.gradients[CENTER]);
    g_free(l.matrix);
    g_free(l.used);
    return l.outcomes > 0 ? l.saved / l.outcomes : 0;
}
