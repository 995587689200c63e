#include "forecast/term_effects.h"

#include "data/columns/term.h"
#include "forecast/members/regression/design.h"

#define LEAST_EFFECT 1e-6

/* Each term over some origins, for each step. */
typedef struct TermMoments {
    double *means, *deviations; /* [horizon, terms] */
    double *scales;             /* [horizon]: the baseline's mean one, in the center's unit */
} TermMoments;

static double mean_of(const float *x, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += x[i];
    }
    return sum / (double)count;
}

static double deviation_of(const float *x, int64_t count, double mean) {
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        squares += (x[i] - mean) * (x[i] - mean);
    }
    return sqrt(squares / (double)count);
}

static TermMoments term_moments(const Members *members, const Panel *panel,
                                const Origins *origins) {
    const Terms *terms = &regression_of(members)->terms;
    int64_t cells = (int64_t)members->horizon * terms->count;
    TermMoments m = {.means = g_new(double, cells),
                     .deviations = g_new(double, cells),
                     .scales = g_new(double, members->horizon)};
    Design design;
    design_open(&design, members, terms, panel);
    Sample sample = sample_take(&design, origins, TIME_MAX);
    for (int h = 0, i = 0; h < members->horizon; h++) {
        for (int k = 0; k < terms->count; k++, i++) {
            const float *x = k < terms->shared ? sample.columns + k * sample.rows
                                               : sample_step(&sample, h, k - terms->shared);
            m.means[i] = mean_of(x, sample.rows);
            m.deviations[i] = deviation_of(x, sample.rows, m.means[i]);
        }
        m.scales[h] = mean_of(sample_extra(&sample, h, EXTRA_SCALE), sample.rows);
    }
    sample_free(&sample);
    design_close(&design);
    return m;
}

static void term_moments_free(TermMoments *moments) {
    g_free(moments->means);
    g_free(moments->deviations);
    g_free(moments->scales);
}

static double find_effect(const Members *members, const TermMoments *m, int k, int which) {
    const Regression *r = regression_of(members);
    const float *set = schedule_set(&r->schedule, r->schedule.count - 1);
    double sum = 0;
    double size = 0;
    for (int h = 0; h < members->horizon; h++) {
        double move =
            set[regression_place(r, h, which) + k] * m->deviations[h * r->terms.count + k];
        if (which == CENTER && move != 0) {
            move /= m->scales[h];
        }
        sum += move;
        size += fabs(move);
    }
    return copysign(size / members->horizon, sum);
}

typedef struct Effect {
    int term;
    double center, scale;
} Effect;

static double size_of(const Effect *effect) {
    return hypot(effect->center, effect->scale);
}

static int compare_effects(const void *first, const void *second) {
    const Effect *a = first;
    const Effect *b = second;
    if (size_of(a) != size_of(b)) {
        return size_of(a) > size_of(b) ? -1 : 1;
    }
    return a->term - b->term;
}

json_t *term_effects(const Model *model, const Panel *panel, const Origins *origins) {
    const Members *members = model->members;
    const Terms *terms = &regression_of(members)->terms;
    json_t *list = json_array();
    if (origins->count == 0) {
        return list;
    }
    TermMoments moments = term_moments(members, panel, origins);
    g_autofree Effect *effects = g_new(Effect, terms->count + 1);
    size_t count = 0;
    for (int k = 0; k < terms->count; k++) {
        Effect effect = {.term = k,
                         .center = find_effect(members, &moments, k, CENTER),
                         .scale = find_effect(members, &moments, k, SCALE)};
        if (size_of(&effect) >= LEAST_EFFECT) {
            effects[count++] = effect;
        }
    }
    qsort(effects, count, sizeof *effects, compare_effects);
    for (const Effect *e = effects; e < effects + count; e++) {
        TermName name = term_name(&terms->items[e->term], &model->fit);
        json_push(&list, json_pack("{so so so}", "term", json_text(name.text), "center",
                                   json_figure(e->center), "scale", json_figure(e->scale)));
    }
    term_moments_free(&moments);
    return list;
}
