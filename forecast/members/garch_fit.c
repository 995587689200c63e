#include "forecast/members/garch_fit.h"

#include <math.h>
#include <string.h>

#include "base/linear.h"
#include "base/macros.h"

enum { LEAST_RETURNS = 250, MOST_ROUNDS = 40 };
enum { OMEGA, ALPHA, GAMMA, BETA, PARAMETERS };

#define MOST_PERSISTENCE 0.998
#define MOST_BETA 0.985 /* whose 512th power is next to nothing */
#define DAMPING 0.6
#define CONVERGED 2e-4 /* the largest move of a parameter in a round */

typedef struct Returns {
    const double *values;
    int64_t count, present;
    double variance;
    double freedom;            /* of the t distribution */
    double trades[PARAMETERS]; /* how much of omega stands for a unit of each parameter */
} Returns;

/* The mean size of a t variable over its deviation rises with its degrees of freedom. */
static double match_freedom(double mean_size) {
    static const double freedoms[] = {3, 4, 5, 6.5, 9, 14, 40};
    double best = freedoms[0];
    double nearest = INFINITY;
    for (int i = 0; i < COUNT_OF(freedoms); i++) {
        double n = freedoms[i];
        double miss = fabs(sqrt((n - 2) / M_PI) * tgamma((n - 1) / 2) / tgamma(n / 2) - mean_size);
        if (miss < nearest) {
            nearest = miss;
            best = n;
        }
    }
    return best;
}

/* The score over the information. Omega's is in units of the returns' variance. */
static void find_step(double step[PARAMETERS], Returns *r, Garch g) {
    double information[PARAMETERS * PARAMETERS] = {0};
    double slopes[PARAMETERS] = {0}; /* of the variance, by each parameter */
    double variance = r->variance;
    double sizes = 0;
    double squares = 0;
    memset(step, 0, sizeof *step * PARAMETERS);
    for (int64_t i = 0; i < r->count; i++) {
        double change = r->values[i];
        if (isnan(change)) {
            continue;
        }
        double inverse = 1 / variance;
        double z2 = change * change * inverse;
        double surprise = (r->freedom + 1) * z2 / (r->freedom - 2 + z2) - 1;
        for (int a = 0; a < PARAMETERS; a++) {
            step[a] += surprise * slopes[a] * inverse;
            for (int b = 0; b <= a; b++) {
                information[a * PARAMETERS + b] += slopes[a] * slopes[b] * inverse * inverse;
            }
        }
        sizes += sqrt(z2);
        squares += z2;
        const double direct[] = {r->variance, change * change, change < 0 ? change * change : 0,
                                 variance};
        for (int a = 0; a < PARAMETERS; a++) {
            slopes[a] = direct[a] + g.beta * slopes[a];
        }
        variance = g.omega + garch_news(g, change) + g.beta * variance;
    }
    for (int a = 0; a < PARAMETERS; a++) {
        information[a * PARAMETERS + a] += 1;
        step[a] *= (r->freedom + 3) / r->freedom;
    }
    for (int a = 0; a < PARAMETERS; a++) {
        r->trades[a] = information[a * PARAMETERS + OMEGA] / information[OMEGA];
    }
    linear_solve(step, information, PARAMETERS);
    r->freedom = match_freedom(sizes / sqrt(squares * (double)r->present));
}

/* Omega makes up for what the bounds keep the others from doing, or the variance would drift. */
static Garch take_step(Garch from, const double step[PARAMETERS], const Returns *r) {
    Garch g = from;
    g.alpha = CLAMP(g.alpha + DAMPING * step[ALPHA], 0, 0.5);
    g.gamma = CLAMP(g.gamma + DAMPING * step[GAMMA], -g.alpha, 0.6);
    g.beta = CLAMP(g.beta + DAMPING * step[BETA], 0.3, MOST_BETA);
    g.beta -= fmax(garch_persistence(g) - MOST_PERSISTENCE, 0);
    const double moves[] = {0, g.alpha - from.alpha, g.gamma - from.gamma, g.beta - from.beta};
    double move = 0;
    for (int a = 0; a < PARAMETERS; a++) {
        move += r->trades[a] * (DAMPING * step[a] - moves[a]);
    }
    double least_omega = fmax(g.omega / 3, 1e-4 * r->variance);
    g.omega = CLAMP(g.omega + move * r->variance, least_omega, r->variance);
    return g;
}

static double distance(Garch a, Garch b, double variance) {
    return fmax(fmax(fabs(a.omega - b.omega) / variance, fabs(a.alpha - b.alpha)),
                fmax(fabs(a.gamma - b.gamma), fabs(a.beta - b.beta)));
}

Garch garch_fit(const double *returns, int64_t count) {
    Returns r = {.values = returns, .count = count, .freedom = 6.5};
    for (int64_t i = 0; i < count; i++) {
        if (!isnan(returns[i])) {
            r.variance += returns[i] * returns[i];
            r.present++;
        }
    }
    if (r.present < LEAST_RETURNS || !(r.variance > 0)) {
        return (Garch){0};
    }
    r.variance /= (double)r.present;
    Garch g = garch_usual(r.variance);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double step[PARAMETERS];
        Garch before = g;
        find_step(step, &r, g);
        g = take_step(g, step, &r);
        if (distance(g, before, r.variance) < CONVERGED) {
            break;
        }
    }
    return isfinite(g.omega + garch_persistence(g)) ? g : (Garch){0};
}
