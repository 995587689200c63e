#include "data/anchor/anchor.h"

#include "base/macros.h"
#include "base/memory.h"
#include "data/anchor/garch.h"

enum { TILE = 256 };

/* The shared terms' part, for `count` bars of the run from `first`. */
static void sum_shared(float *out, const Terms *t, const double *weights, int64_t first,
                       int64_t count) {
    memset(out, 0, sizeof *out * TILE);
    for (int k = 0; k < t->count; k++) {
        const float *x = t->columns + k * t->room + first;
        float weight = (float)weights[k];
        for (int64_t i = 0; i < count && weight != 0; i++) {
            out[i] += weight * x[i];
        }
    }
}

static double sum_step(const float *terms, const double *weights) {
    double sum = weights[STEP_TERMS];
    for (int k = 0; k < STEP_TERMS; k++) {
        sum += weights[k] * terms[k];
    }
    return sum;
}

static void apply_tile(float *anchors, const Terms *t, int64_t row, int64_t count) {
    const Regression *r = &t->sources.panel->fit->regression;
    int64_t horizon = t->sources.panel->job->horizon;
    float sums[TILE];
    float steps[MAX_HORIZON * STEP_TERMS];
    for (int k = 0; k < 2 * horizon; k++) {
        sum_shared(sums, t, anchor_weights(r, k / 2, k % 2), row - t->sources.first, count);
        for (int64_t i = 0; i < count; i++) {
            anchors[(row + i) * 2 * horizon + k] = sums[i];
        }
    }
    for (int64_t i = 0; i < count; i++) {
        terms_by_step(steps, t, row + i);
        for (int h = 0; h < horizon; h++) {
            float *anchor = anchors + ((row + i) * horizon + h) * 2;
            const float *own = steps + (int64_t)h * STEP_TERMS;
            double shift =
                anchor[LOCATION] + sum_step(own, anchor_weights(r, h, LOCATION) + t->count);
            double scale = anchor[SCALE] + sum_step(own, anchor_weights(r, h, SCALE) + t->count);
            anchor[LOCATION] = (float)(shift - own[0]);
            anchor[SCALE] = (float)exp(CLAMP(scale, -LOG_SCALE_LIMIT, LOG_SCALE_LIMIT));
        }
    }
}

static void apply_run(void *anchors, const Terms *t, int64_t from) {
    int64_t end = t->sources.first + t->sources.count;
    for (int64_t row = from; row < end; row += TILE) {
        apply_tile(anchors, t, row, MIN(TILE, end - row));
    }
}

bool anchor_apply_terms(Panel *p, Terms *terms, Error *error) {
    if (terms->count + STEP_TERMS != p->fit->regression.terms) {
        return error_input(error, "the model's regression does not match its inputs");
    }
    if (!p->anchors && !MEMORY_NEW(p->anchors, p->rows * p->job->horizon * 2, error)) {
        return false;
    }
    terms_visit(terms, TIME_MAX, apply_run, p->anchors);
    return true;
}

bool anchor_apply(Panel *panel, const Bars *bars, Error *error) {
    Terms terms = {0};
    bool ok = !panel->kind->prices || garch_apply(panel, error);
    ok = ok && terms_create(&terms, panel, bars, error);
    ok = ok && anchor_apply_terms(panel, &terms, error);
    terms_free(&terms);
    return ok;
}
