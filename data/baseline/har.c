/* Corsi's heterogeneous autoregression: for each symbol and step, the change of level on its
 * distances from its means over 5 and 22 bars, and from its mean on the training dates. */
#include "base/macros.h"
#include "base/memory.h"
#include "data/target/stretch.h"

/* A step's coefficients, in units of the symbol's usual change. */
enum { TERM_CONSTANT, TERM_WEEK, TERM_MONTH, TERM_LEVEL, TERM_COUNT };
enum { TERM_SPREAD = TERM_COUNT, COEFFICIENTS };

enum { LEAST_OWN_REGRESSION = 100 }; /* outcomes; a symbol with fewer takes the pooled regression */

#define RIDGE 1e-9
#define LEAST_SPREAD 1e-6

static double *coefficients_of(const SymbolFit *fit, int step) {
    return fit->coefficients + step * COEFFICIENTS;
}

static void derive(const Stretch *s) {
    bool known = s->symbol->number >= 0;
    memcpy(s->first, s->held, sizeof *s->held * (size_t)s->count);
    averages_decay(s->first, s->count, SLOW_DECAY, s->scratch);
    if (!known) {
        stretch_volatility(s->second, s, SLOW_DECAY);
    }
    for (int64_t i = 0; i < s->count; i++) {
        Bar *bar = &s->bars[i];
        double least = 1e-9 * fabs(s->held[i]) + 1e-30;
        bar->unit = (float)(known ? s->fit->change : s->second[i] < least ? least : s->second[i]);
        bar->week = (float)(s->held[i] - averages_mean(s->held, i, 5));
        bar->month = (float)(s->held[i] - averages_mean(s->held, i, 22));
        bar->slow = (float)(s->held[i] - s->first[i]);
        bar->inputs[0] = stretch_input(bar->month / bar->unit);
        bar->inputs[1] = stretch_input((bar->slow - bar->month) / bar->unit);
        if (!s->panel->job->target.anchor) {
            Scaler scaler = panel_level_scaler(s->panel, s->symbol, bar - s->panel->bars);
            double level = s->held[i] + s->fit->profile[bar->slot];
            bar->inputs[0] = stretch_input((level - scaler.mean) / scaler.deviation);
        }
    }
}

/* With a constant, these span what the means over 1, 5 and 22 bars do. */
static void find_terms(double terms[TERM_COUNT], const Panel *panel, const SymbolFit *fit,
                       int64_t row) {
    const Bar *bar = &panel->bars[row];
    terms[TERM_CONSTANT] = 1;
    terms[TERM_WEEK] = bar->week / bar->unit;
    terms[TERM_MONTH] = bar->month / bar->unit;
    terms[TERM_LEVEL] =
        (bar->level - fit->profile[bar->slot] - bar->month - fit->level.mean) / bar->unit;
}

static void forecast(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                     const uint8_t *slots) {
    const SymbolFit *fit = panel_fit(panel, symbol);
    const Bar *bar = &panel->bars[row];
    double terms[TERM_COUNT];
    find_terms(terms, panel, fit, row);
    for (int h = 0; h < panel->job->horizon; h++) {
        const double *coefficients = coefficients_of(fit, h);
        double change = 0;
        for (int t = 0; t < TERM_COUNT; t++) {
            change += coefficients[t] * terms[t];
        }
        frames[h] = (Frame){.center = bar->level - fit->profile[bar->slot] + bar->unit * change +
                                      fit->profile[slots[h]],
                            .scale = bar->unit * coefficients[TERM_SPREAD]};
    }
}

/* Sums of products of the terms and, last, of the outcome. */
typedef double Moments[TERM_COUNT + 1][TERM_COUNT + 1];

static void add_moments(Moments *moments, const Panel *p, const PanelSymbol *s, int64_t end) {
    const SymbolFit *own = panel_fit(p, s);
    double x[TERM_COUNT + 1];
    for (int64_t row = s->first; row < end; row++) {
        const Bar *bar = &p->bars[row];
        find_terms(x, p, own, row);
        for (int h = 0; h < p->job->horizon && panel_is_sample(p, row); h++) {
            double outcome = panel_outcome(p, row, h + 1, end) - own->profile[bar[h + 1].slot];
            x[TERM_COUNT] = (outcome - bar->level + own->profile[bar->slot]) / bar->unit;
            for (int i = 0; i <= TERM_COUNT && !isnan(outcome); i++) {
                for (int j = 0; j <= TERM_COUNT; j++) {
                    moments[h][i][j] += x[i] * x[j];
                }
            }
        }
    }
}

/* Least squares on the first `terms`, by Gauss-Jordan; what is left in the corner is the residual
 * sum of squares. A term that the earlier ones already explain is left at zero. */
static void solve(double out[COEFFICIENTS], Moments given, int terms) {
    Moments m;
    bool used[TERM_COUNT] = {0};
    memcpy(m, given, sizeof m);
    for (int k = 0; k < terms; k++) {
        used[k] = m[k][k] > RIDGE * (given[k][k] + given[0][0]);
        for (int i = 0; i <= TERM_COUNT && used[k]; i++) {
            double factor = i == k ? 0 : m[i][k] / m[k][k];
            for (int j = 0; j <= TERM_COUNT; j++) {
                m[i][j] -= factor * m[k][j];
            }
        }
    }
    for (int k = 0; k < TERM_COUNT; k++) {
        out[k] = used[k] ? m[k][TERM_COUNT] / m[k][k] : 0;
    }
    double variance = MAX(m[TERM_COUNT][TERM_COUNT], 0) / MAX(given[0][0], 1);
    out[TERM_SPREAD] = MAX(sqrt(variance), LEAST_SPREAD);
}

static bool fit_regressions(Fit *fit, const Panel *p, Time until, Error *error) {
    enum { SIZE = sizeof(Moments) / sizeof(double) };
    int horizon = fit->horizon;
    Moments *pooled = NULL;
    if (!MEMORY_NEW(pooled, 2 * (int64_t)horizon, error)) {
        return false;
    }
    Moments *own = pooled + horizon;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (s->number < 0) {
            continue;
        }
        memset(own, 0, sizeof *own * (size_t)horizon);
        add_moments(own, p, s, panel_row_at(p, s, until));
        for (int64_t i = 0; i < (int64_t)horizon * SIZE; i++) {
            ((double *)pooled)[i] += ((double *)own)[i];
        }
        for (int h = 0; h < horizon && own[h][0][0] >= LEAST_OWN_REGRESSION; h++) {
            solve(coefficients_of(&fit->by_symbol[s->number], h), own[h], TERM_COUNT);
        }
    }
    for (int h = 0; h < horizon; h++) {
        solve(coefficients_of(&fit->pooled, h), pooled[h], TERM_LEVEL); /* no mean to return to */
        for (int i = 0; i < fit->symbols.count; i++) {
            if (coefficients_of(&fit->by_symbol[i], h)[TERM_SPREAD] == 0) {
                memcpy(coefficients_of(&fit->by_symbol[i], h), coefficients_of(&fit->pooled, h),
                       sizeof(double[COEFFICIENTS]));
            }
        }
    }
    free(pooled);
    return true;
}

const Baseline baseline_har = {
    .id = "har",
    .name = "HAR",
    .coefficients = COEFFICIENTS,
    .derive = derive,
    .fit = fit_regressions,
    .forecast = forecast,
};
