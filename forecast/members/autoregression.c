#include "forecast/members/autoregression.h"

#include <glib.h>

#include "base/linear.h"
#include "data/origins.h"

enum { LEAST_OWN = 100 }; /* outcomes; a symbol with fewer takes the pooled regression */
#define RIDGE 1e-9
#define LEAST_SPREAD 1e-6

/* Sums of products of the terms and, last, of the response. Only the lower triangle is kept. */
typedef struct Moments {
    double sums[HAR_TERMS + 1][HAR_TERMS + 1];
} Moments;

static void add_moments(Moments *by_step, const Autoregression *model, const MemberFit *self,
                        const Origin *origin, int64_t end) {
    double x[HAR_TERMS + 1];
    model->terms(x, self, origin);
    for (int h = 0; h < self->all->horizon; h++) {
        double outcome = panel_outcome(origin->panel, origin->row, h + 1, end);
        if (isnan(outcome)) {
            continue;
        }
        x[HAR_TERMS] = model->response(self, origin, h + 1, outcome);
        for (int i = 0; i <= HAR_TERMS; i++) {
            for (int j = 0; j <= i; j++) {
                by_step[h].sums[i][j] += x[i] * x[j];
            }
        }
    }
}

/* Least squares on the first `terms`. */
static void solve(double out[HAR_PARAMETERS], const Moments *m, int terms) {
    double matrix[HAR_TERMS * HAR_TERMS];
    double count = m->sums[0][0];
    memset(out, 0, sizeof *out * HAR_PARAMETERS);
    for (int i = 0; i < terms; i++) {
        for (int j = 0; j <= i; j++) {
            matrix[i * terms + j] = m->sums[i][j];
        }
        matrix[i * terms + i] += RIDGE * (m->sums[i][i] + count);
        out[i] = m->sums[HAR_TERMS][i];
    }
    linear_solve(out, matrix, terms);
    double squares = m->sums[HAR_TERMS][HAR_TERMS];
    for (int i = 0; i < terms; i++) {
        squares -= out[i] * m->sums[HAR_TERMS][i];
    }
    out[HAR_SPREAD] = fmax(sqrt(fmax(squares, 0) / fmax(count, 1)), LEAST_SPREAD);
}

static void add_to_pool(Moments *pooled, const Moments *own) {
    for (int i = 0; i <= HAR_TERMS; i++) {
        for (int j = 0; j <= i; j++) {
            pooled->sums[i][j] += own->sums[i][j];
        }
    }
}

void autoregression_fit(const Autoregression *model, MemberFit *self, const Panel *p, Time until) {
    int64_t horizon = self->all->horizon;
    Moments *pooled = g_new0(Moments, 2 * horizon);
    Moments *own = pooled + horizon;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        Origin origin = {.panel = p, .symbol = s};
        int64_t end = s->number < 0 ? s->first : panel_row_at(p, s, until);
        memset(own, 0, sizeof *own * (size_t)horizon);
        for (origin.row = s->first; origin.row < end; origin.row++) {
            if (origins_may_train(p, origin.row) && panel_is_sample(p, origin.row)) {
                add_moments(own, model, self, &origin, end);
            }
        }
        for (int64_t h = 0; h < horizon; h++) {
            add_to_pool(&pooled[h], &own[h]);
            if (own[h].sums[0][0] >= LEAST_OWN) {
                solve(member_parameters(self, s) + h * HAR_PARAMETERS, &own[h], HAR_TERMS);
            }
        }
    }
    for (int64_t h = 0; h < horizon; h++) {
        double *of_pool = self->parameters + h * HAR_PARAMETERS;
        solve(of_pool, &pooled[h], model->pooled_terms);
        for (int64_t i = 1; i <= p->fit->symbols.count; i++) {
            double *of_symbol = of_pool + i * self->width;
            if (of_symbol[HAR_SPREAD] == 0) {
                memcpy(of_symbol, of_pool, sizeof(double[HAR_PARAMETERS]));
            }
        }
    }
    g_free(pooled);
}
