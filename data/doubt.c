#include "data/doubt.h"

#include "base/macros.h"
#include "base/sorted.h"

enum { PACE_BARS = 9, LEAST_HORIZONS = 30, LEAST_EXCEPTIONS = 5 };

#define HALT_DROP 1.6 /* in log volatility, from its mean over a month: to a fifth */

static bool has_jump(const Panel *p, const PanelSymbol *s, int64_t origin) {
    (void)s;
    int seen = MIN(MAX(p->job->lookback, p->fit->screened ? WARM_UP_BARS : 0), p->bars[origin].age);
    for (int64_t row = origin; row > origin - seen; row--) {
        if (p->bars[row].jump) {
            return true;
        }
    }
    return false;
}

static bool is_halted(const Panel *p, const PanelSymbol *s, int64_t row) {
    (void)s;
    return !p->kind->prices && !p->kind->own_unit &&
           p->distances[row].month < -fmax(HALT_DROP, 3 * p->bars[row].unit);
}

static bool has_other_pace(const Panel *p, const PanelSymbol *s, int64_t row) {
    double gaps[PACE_BARS];
    if (row - s->first < PACE_BARS) {
        return false;
    }
    for (int i = 0; i < PACE_BARS; i++) {
        gaps[i] = (double)(p->times[row - i] - p->times[row - i - 1]) / (double)p->fit->interval;
    }
    return quantile_of(gaps, PACE_BARS, 0.25) > 2.5 || quantile_of(gaps, PACE_BARS, 0.5) < 0.3;
}

static bool is_frozen(const Panel *p, const PanelSymbol *s, int64_t row) {
    (void)s;
    return p->bars[row].flat;
}

static bool is_starved(const Panel *p, const PanelSymbol *s, int64_t row) {
    (void)s;
    return p->bars[row].starved;
}

static bool has_short_history(const Panel *p, const PanelSymbol *s, int64_t row) {
    (void)s, (void)row;
    const Regression *r = &p->fit->regression;
    const Quantiles *levels = &p->job->risk.levels;
    bool lacks_tail =
        levels->count > 0 &&
        (double)r->windows * (1 - levels->levels[levels->count - 1]) < LEAST_EXCEPTIONS;
    return r->weights && (r->windows < (int64_t)LEAST_HORIZONS * p->job->horizon || lacks_tail);
}

static const Doubt doubts[] = {
    {"suspect", "it jumped within the lookback", has_jump},
    {"suspect", "its last bar has almost no range, as in a halt", is_halted},
    {"stale", "its value has frozen", is_frozen},
    {"stale", "an observed input has stopped", is_starved},
    {"irregular", "its bars come at another pace than the job's", has_other_pace},
    {"short_history", "the training dates hold too few windows for an honest band",
     has_short_history},
};

const Doubt *doubt_at(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    for (int i = 0; i < COUNT_OF(doubts); i++) {
        if (doubts[i].holds(panel, symbol, row)) {
            return &doubts[i];
        }
    }
    return NULL;
}
