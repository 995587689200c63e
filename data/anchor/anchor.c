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

static void apply_tile(const Terms *t, int64_t row, int64_t count) {
    const Panel *p = t->sources.panel;
    const Regression *r = &p->fit->regression;
    int horizon = p->job->horizon;
    float *const outputs[] = {[LOCATION] = p->shifts, [SCALE] = p->factors};
    float sums[TILE];
    float steps[MAX_HORIZON * STEP_TERMS];
    for (int which = p->shifts ? LOCATION : SCALE; which <= SCALE; which++) {
        for (int h = 0; h < horizon; h++) {
            sum_shared(sums, t, anchor_weights(r, h, which), row - t->sources.first, count);
            for (int64_t i = 0; i < count; i++) {
                outputs[which][(row + i) * horizon + h] = sums[i];
            }
        }
    }
    for (int64_t at = row * horizon; at < (row + count) * horizon; at += horizon) {
        terms_by_step(steps, t, at / horizon);
        for (int h = 0; h < horizon; h++) {
            const float *own = steps + (int64_t)h * STEP_TERMS;
            double scale =
                p->factors[at + h] + sum_step(own, anchor_weights(r, h, SCALE) + t->count);
            p->factors[at + h] = (float)exp(CLAMP(scale, -LOG_SCALE_LIMIT, LOG_SCALE_LIMIT));
            if (p->shifts) {
                double rest = sum_step(own, anchor_weights(r, h, LOCATION) + t->count);
                p->shifts[at + h] = (float)(p->shifts[at + h] + rest - own[0]);
            }
        }
    }
}

static void apply_run(void *context, const Terms *t, int64_t from) {
    (void)context;
    int64_t end = t->sources.first + t->sources.count;
    for (int64_t row = from; row < end; row += TILE) {
        apply_tile(t, row, MIN(TILE, end - row));
    }
}

bool anchor_apply_terms(Panel *p, const TermPlan *plan, Error *error) {
    int64_t count = p->rows * p->job->horizon;
    if (plan->count + STEP_TERMS != p->fit->regression.terms) {
        return error_input(error, "the model's regression does not match its inputs");
    }
    if (!MEMORY_NEW(p->factors, count, error) ||
        (!p->kind->relative && !MEMORY_NEW(p->shifts, count, error))) {
        return false;
    }
    bool ok = terms_visit(plan, TIME_MAX, apply_run, NULL, error);
    free(p->candles);
    p->candles = NULL;
    return ok;
}

bool anchor_apply(Panel *panel, Error *error) {
    TermPlan plan = {0};
    bool ok = !panel->kind->prices || garch_apply(panel, error);
    ok = ok && terms_plan(&plan, panel, error);
    ok = ok && anchor_apply_terms(panel, &plan, error);
    terms_free_plan(&plan);
    return ok;
}
