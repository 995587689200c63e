#include "data/anchor/garch.h"

#include "base/linear.h"
#include "base/macros.h"
#include "base/memory.h"
#include "data/averages.h"
#include "data/parts.h"

enum { LEAST_RETURNS = 250, MOST_RETURNS = 4000, ROUNDS = 12 };
enum { OMEGA, ALPHA, GAMMA, BETA, PARAMETERS };

#define MOST_PERSISTENCE 0.998
#define MOST_BETA 0.985 /* whose 512th power is next to nothing */

static Garch usual(double variance) {
    return (Garch){.omega = 0.02 * variance, .alpha = 0.04, .gamma = 0.06, .beta = 0.91};
}

static double persistence(Garch g) {
    return g.alpha + g.gamma / 2 + g.beta;
}

static double news(Garch g, double move) {
    return (g.alpha + (move < 0 ? g.gamma : 0)) * move * move;
}

typedef struct Returns {
    const Bar *bars;
    int64_t count;
    double variance;
    double freedom; /* of the t distribution */
} Returns;

/* One step of Fisher's scoring, after which the degrees of freedom are those that fit best. */
static void find_step(double step[PARAMETERS], Returns *r, Garch g) {
    static const double freedoms[] = {3, 4, 5, 6.5, 9, 14, 40};
    double information[PARAMETERS * PARAMETERS] = {0};
    double slopes[PARAMETERS] = {0};
    double variance = r->variance;
    double sizes = 0;
    double squares = 0;
    memset(step, 0, sizeof *step * PARAMETERS);
    for (int64_t i = 0; i < r->count; i++) {
        double move = r->bars[i].change;
        if (isnan(move)) {
            continue;
        }
        double z2 = move * move / variance;
        double surprise = (r->freedom + 1) * z2 / (r->freedom - 2 + z2) - 1;
        double inverse = 1 / variance;
        for (int a = 0; a < PARAMETERS; a++) {
            step[a] += surprise * slopes[a] * inverse;
            for (int b = 0; b <= a; b++) {
                information[a * PARAMETERS + b] += slopes[a] * slopes[b] * inverse * inverse;
            }
        }
        sizes += sqrt(z2);
        squares += z2;
        const double own[] = {r->variance, move * move, move < 0 ? move * move : 0, variance};
        for (int a = 0; a < PARAMETERS; a++) {
            slopes[a] = own[a] + g.beta * slopes[a];
        }
        variance = g.omega + news(g, move) + g.beta * variance;
    }
    for (int a = 0; a < PARAMETERS; a++) {
        information[a * PARAMETERS + a] += 1;
        step[a] *= (r->freedom + 3) / r->freedom;
    }
    linear_solve(step, information, PARAMETERS);
    /* The mean size of a t variable over its deviation rises with its freedom. */
    double ratio = sizes / sqrt(squares * (double)r->count);
    double nearest = INFINITY;
    for (int i = 0; i < COUNT_OF(freedoms); i++) {
        double n = freedoms[i];
        double own = sqrt((n - 2) / M_PI) * tgamma((n - 1) / 2) / tgamma(n / 2);
        r->freedom = fabs(own - ratio) < nearest ? n : r->freedom;
        nearest = fmin(nearest, fabs(own - ratio));
    }
}

static Garch take_step(Garch g, const double step[PARAMETERS], double share, double variance) {
    g.omega = CLAMP(g.omega + share * step[OMEGA] * variance, fmax(g.omega / 3, 1e-4 * variance),
                    variance);
    g.alpha = CLAMP(g.alpha + share * step[ALPHA], 0, 0.5);
    g.gamma = CLAMP(g.gamma + share * step[GAMMA], -g.alpha, 0.6);
    g.beta = CLAMP(g.beta + share * step[BETA], 0.3, MOST_BETA);
    g.beta -= fmax(persistence(g) - MOST_PERSISTENCE, 0);
    return g;
}

static Garch fit_one(Returns r) {
    double present = 0;
    for (int64_t i = 0; i < r.count; i++) {
        double move = r.bars[i].change;
        r.variance += isnan(move) ? 0 : move * move;
        present += !isnan(move);
    }
    if (present < LEAST_RETURNS || !(r.variance > 0)) {
        return (Garch){0};
    }
    r.variance /= present;
    Garch g = usual(r.variance);
    for (int round = 0; round < ROUNDS; round++) {
        double step[PARAMETERS];
        find_step(step, &r, g);
        g = take_step(g, step, 0.6, r.variance);
    }
    return isfinite(g.omega + persistence(g)) ? g : (Garch){0};
}

typedef struct Fitting {
    Fit *fit;
    Time until;
} Fitting;

static bool fit_part(Panel *p, void *fitting, Error *error) {
    (void)error;
    const Fitting *f = fitting;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = panel_row_at(p, s, f->until);
        int64_t count = MIN(end - s->first, MOST_RETURNS);
        if (s->number >= 0) {
            f->fit->by_symbol[s->number].garch =
                fit_one((Returns){.bars = p->bars + end - count, .count = count, .freedom = 6.5});
        }
    }
    return true;
}

bool garch_fit(Fit *fit, const Panel *panel, Time until, Error *error) {
    return parts_run(panel, fit_part, &(Fitting){.fit = fit, .until = until}, error);
}

static Garch garch_at(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    Garch own = panel_fit(panel, symbol)->garch;
    double calm = panel->bars[row].calm;
    return own.omega > 0 ? own : usual(calm * calm);
}

/* The recursion, unrolled over 512 bars so that it does not depend on where the reading began. */
static void apply_stretch(Panel *p, const PanelSymbol *s, int64_t first, int64_t count, double *x) {
    Garch g = garch_at(p, s, first);
    for (int64_t i = 0; i < count; i++) {
        x[i] = news(g, p->bars[first + i].change);
    }
    averages_decay(x, count, (Decay){.factor = g.beta, .bars = 512}, x + count);
    for (int64_t i = 0; i < count; i++) {
        p->garch[first + i] = (float)((garch_at(p, s, first + i).omega + x[i]) / (1 - g.beta));
    }
}

static bool apply_part(Panel *p, void *context, Error *error) {
    (void)context;
    double *scratch = NULL;
    if (!MEMORY_NEW(scratch, 2 * p->longest, error)) {
        return false;
    }
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = s->first, count = 0; row < s->first + s->count; row += count) {
            count = panel_stretch_end(p, row, s->first + s->count) - row;
            apply_stretch(p, s, row, count, scratch);
        }
    }
    free(scratch);
    return true;
}

bool garch_apply(Panel *p, Error *error) {
    return MEMORY_NEW(p->garch, p->rows, error) && parts_run(p, apply_part, NULL, error);
}

void garch_factors(double *factors, const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    Garch g = garch_at(panel, symbol, row);
    double variance = panel->garch[row];
    double sum = 0;
    for (int h = 0; h < panel->job->horizon; h++) {
        sum += variance;
        variance = g.omega + persistence(g) * variance;
        factors[h] = sqrt(sum / (h + 1)) / panel->bars[row].unit;
    }
}
