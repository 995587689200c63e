#include "data/baseline/autoregression.h"

#include "base/macros.h"
#include "base/memory.h"

enum { LEAST_OWN_REGRESSION = 100 }; /* outcomes; a symbol with fewer takes the pooled regression */

#define RIDGE 1e-9
#define LEAST_SPREAD 1e-6

/* Sums of products of the terms and, last, of the outcome. */
typedef double Moments[TERM_COUNT + 1][TERM_COUNT + 1];

double autoregression_sum(const double *coefficients, const double terms[TERM_COUNT]) {
    double sum = 0;
    for (int t = 0; t < TERM_COUNT; t++) {
        sum += coefficients[t] * terms[t];
    }
    return sum;
}

static void add_moments(Moments *moments, const Autoregression *model, const Panel *p,
                        const PanelSymbol *s, int64_t end) {
    const SymbolFit *own = panel_fit(p, s);
    double x[TERM_COUNT + 1];
    for (int64_t row = s->first; row < end; row++) {
        if (!panel_is_sample(p, row)) {
            continue;
        }
        model->terms(x, p, own, row);
        for (int h = 0; h < p->job->horizon; h++) {
            double outcome = panel_outcome(p, row, h + 1, end);
            x[TERM_COUNT] = model->response(p, own, row, h + 1, outcome);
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

bool autoregression_fit(const Autoregression *model, Fit *fit, const Panel *p, Time until,
                        Error *error) {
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
        add_moments(own, model, p, s, panel_row_at(p, s, until));
        for (int64_t i = 0; i < (int64_t)horizon * SIZE; i++) {
            ((double *)pooled)[i] += ((double *)own)[i];
        }
        for (int h = 0; h < horizon && own[h][0][0] >= LEAST_OWN_REGRESSION; h++) {
            solve(autoregression_step(&fit->by_symbol[s->number], h), own[h], TERM_COUNT);
        }
    }
    for (int h = 0; h < horizon; h++) {
        solve(autoregression_step(&fit->pooled, h), pooled[h], model->pooled_terms);
        for (int i = 0; i < fit->symbols.count; i++) {
            if (autoregression_step(&fit->by_symbol[i], h)[TERM_SPREAD] == 0) {
                memcpy(autoregression_step(&fit->by_symbol[i], h),
                       autoregression_step(&fit->pooled, h), sizeof(double[COEFFICIENTS]));
            }
        }
    }
    free(pooled);
    return true;
}
