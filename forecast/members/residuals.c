#include "forecast/members/residuals.h"

#include <glib.h>

#include "base/sorted.h"
#include "data/origins.h"

enum { MOST_SAMPLES = 1 << 22, PRIOR_OUTCOMES = 10, MOST_RATIO = 10 };

/* [horizon, room], and how many each step has. */
typedef struct Residuals {
    double *values;
    int64_t room, counts[MAX_HORIZON];
} Residuals;

static void add_origin(Residuals *r, const MemberFit *self, const Origin *origin, int64_t end) {
    Frame frames[MAX_HORIZON];
    member_frames(frames, self, origin);
    for (int h = 0; h < self->all->horizon; h++) {
        double z = frame_score(frames[h], panel_outcome(origin->panel, origin->row, h + 1, end));
        if (isfinite(z)) {
            r->values[h * r->room + r->counts[h]++] = z;
        }
    }
}

/* A far tail has few outcomes, so it leans on what Student's t with five degrees of freedom has: a
 * ratio that this follows within 3% for tails from 10% to 0.1%. */
static double tail_of(const double *values, int64_t count, double quantile, double level) {
    double sum = PRIOR_OUTCOMES * (1.26 + 0.95 * sqrt(fmin(level, 1 - level)));
    double beyond = PRIOR_OUTCOMES;
    bool is_outward = level < 0.5 ? quantile < 0 : quantile > 0;
    for (int64_t i = 0; i < count && is_outward; i++) {
        if (values[i] / quantile > 1) {
            sum += fmin(values[i] / quantile, MOST_RATIO);
            beyond++;
        }
    }
    return sum / beyond;
}

/* One that does not keep meeting one hour or one weekday. */
static int64_t stride_for(int64_t outcomes) {
    int64_t stride = MAX(CEIL_DIV(outcomes, MOST_SAMPLES), 1);
    while (stride % 2 == 0 || stride % 3 == 0 || stride % 5 == 0 || stride % 7 == 0) {
        stride++;
    }
    return stride;
}

static void gather(Residuals *r, const MemberFit *self, const Panel *p, Time until) {
    int64_t rows = 0;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = panel_first_seen(s), end = panel_row_at(p, s, until); row < end; row++) {
            rows += origins_may_train(p, row);
        }
    }
    int64_t stride = stride_for(rows * p->job->horizon);
    r->room = rows / stride + p->symbol_count + 1;
    r->values = g_new(double, r->room * p->job->horizon);
    PastOrigin past;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = s->number < 0 ? s->first : panel_row_at(p, s, until);
        int64_t skip = 0;
        for (int64_t row = panel_first_seen(s); row < end; row++) {
            if (!origins_may_train(p, row) || skip-- > 0) {
                continue;
            }
            skip = stride - 1;
            if (panel_is_sample(p, row)) {
                add_origin(r, self, origin_in_the_past(&past, self->all, p, s, row), end);
            }
        }
    }
}

bool residuals_fit(MemberFit *self, const Panel *panel, Time until) {
    const Quantiles *quantiles = &panel->job->quantiles;
    Residuals r = {0};
    bool is_whole = true;
    gather(&r, self, panel, until);
    for (int h = 0; h < panel->job->horizon; h++) {
        double *values = r.values + h * r.room;
        is_whole &= r.counts[h] > 0;
        for (int q = 0; q < quantiles->count && r.counts[h] > 0; q++) {
            int i = h * quantiles->count + q;
            self->quantiles[i] = quantile_of(values, r.counts[h], quantiles->levels[q]);
            if (self->tails) {
                self->tails[i] =
                    tail_of(values, r.counts[h], self->quantiles[i], quantiles->levels[q]);
            }
        }
    }
    g_free(r.values);
    return is_whole;
}
