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

/* A bar adds its values where it starts to count, and takes them away where it stops. */
void market_add(Market *m, const Panel *p, const PanelSymbol *s, int64_t row,
                const double *values) {
    Time next = row < panel_last_row(s) ? p->times[row + 1] : TIME_MAX;
    m->at = seek(p, m->at, p->times[row]);
    int64_t stop = seek(p, m->at, MIN(next, p->times[row] + panel_fit(p, s)->gap_limit + 1));
    for (int i = 0; i <= m->width; i++) {
        int64_t grains = i < m->width ? llrint(values[i] / GRAIN) : 1;
        m->totals[m->at * (m->width + 1) + i] += grains;
        m->totals[stop * (m->width + 1) + i] -= grains;
    }
}

void market_settle(Market *m, const Panel *panel) {
    for (int64_t i = m->width + 1; i < panel->grid_count * (m->width + 1); i++) {
        m->totals[i] += m->totals[i - m->width - 1];
    }
}

void market_means(double *out, const Market *m, int place, const Panel *panel, int64_t first,
                  int64_t count) {
    for (int64_t i = 0, at = 0; i < count; i++) {
        at = seek(panel, at, panel->times[first + i]);
        const int64_t *totals = m->totals + at * (m->width + 1);
        out[i] = totals[m->width] ? (double)totals[place] * GRAIN / (double)totals[m->width] : NAN;
    }
}

void market_free(Market *market) {
    g_free(market->totals);
    *market = (Market){0};
}
