#include "data/market.h"

#include <glib.h>

#include "base/macros.h"
#include "base/sorted.h"

#define GRAIN 0x1p-24

static Term own_term(const Term *term) {
    return (Term){.column = term->column, .argument = term->argument, .input = term->input};
}

int market_find(const Market *m, const Term *term) {
    Term own = own_term(term);
    for (int i = 0; i < m->width; i++) {
        if (term_equal(&m->terms[i], &own)) {
            return i;
        }
    }
    return -1;
}

void market_want(Market *m, const Term *term) {
    if (market_find(m, term) < 0 && m->width < MAX_MARKET_TERMS) {
        m->terms[m->width++] = own_term(term);
    }
}

void market_start(Market *m, const Panel *panel) {
    m->totals = g_new0(int64_t, (panel->grid_count + 1) * (m->width + 1));
}

/* Where the grid reaches `time`. That is most often at or just after `near`. */
static inline int64_t seek(const Panel *p, int64_t near, Time time) {
    for (int64_t at = near; at <= near + 1 && at < p->grid_count; at++) {
        if (p->grid[at] == time) {
            return at;
        }
    }
    return times_before(p->grid, p->grid_count, time);
}

void market_stays(Stay *stays, const Panel *p, const PanelSymbol *s, int64_t first, int64_t count) {
    Time gap_limit = panel_fit(p, s)->gap_limit;
    for (int64_t row = first, at = 0; row < first + count; row++) {
        Time next = row < panel_last_row(s) ? p->times[row + 1] : TIME_MAX;
        at = seek(p, at, p->times[row]);
        int64_t end = seek(p, at, MIN(next, p->times[row] + gap_limit + 1));
        stays[row - first] = (Stay){.first = (int32_t)at, .end = (int32_t)end};
    }
}

static int64_t *totals_of(const Market *m, const Panel *panel, int place) {
    return m->totals + place * (panel->grid_count + 1);
}

/* A bar adds its part where it starts to count, and takes it away where it stops. */
void market_count(Market *m, const Panel *panel, const Stay *stays, int64_t count) {
    int64_t *totals = totals_of(m, panel, m->width);
    for (const Stay *stay = stays; stay < stays + count; stay++) {
        totals[stay->first]++;
        totals[stay->end]--;
    }
}

void market_add(Market *m, const Panel *panel, int place, const Stay *stays, const double *values,
                int64_t count) {
    int64_t *totals = totals_of(m, panel, place);
    for (int64_t i = 0; i < count; i++) {
        int64_t grains = llrint(values[i] / GRAIN);
        totals[stays[i].first] += grains;
        totals[stays[i].end] -= grains;
    }
}

void market_settle(Market *m, const Panel *panel) {
    for (int place = 0; place <= m->width; place++) {
        int64_t *totals = totals_of(m, panel, place);
        for (int64_t at = 1; at < panel->grid_count; at++) {
            totals[at] += totals[at - 1];
        }
    }
}

void market_means(double *out, const Market *m, int place, const Panel *panel, int64_t first,
                  int64_t count) {
    const int64_t *sums = totals_of(m, panel, place);
    const int64_t *counts = totals_of(m, panel, m->width);
    for (int64_t i = 0, at = 0; i < count; i++) {
        at = seek(panel, at, panel->times[first + i]);
        out[i] = counts[at] ? (double)sums[at] * GRAIN / (double)counts[at] : NAN;
    }
}

void market_free(Market *market) {
    g_free(market->totals);
    *market = (Market){0};
}
