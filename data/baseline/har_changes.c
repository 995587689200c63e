/* HAR for a series in a unit of its own, which may wander: the change on the distances from the
 * means over 5, 22 and some 180 bars, all in recent usual changes. Nothing pulls it back to a level
 * of the training dates, and its spread forgets an old jump. */
#include "base/macros.h"
#include "data/baseline/autoregression.h"
#include "data/target/stretch.h"

enum { TERM_CONSTANT, TERM_WEEK, TERM_MONTH, TERM_SLOW };

#define LIMIT 12         /* of a term or a response, so that no one bar decides the fit */
#define SLOW_LIMIT 6     /* a series further than this from its slow mean has left it for good */
#define LEAST_SHARE 0.02 /* of the training dates' usual change, for a series at rest */

/* The share of the slow variance in a forecast's, which the fit chooses for all symbols. */
static const double memories[] = {0.05, 0.25, 0.5, 0.75, 1};

static double usual_change(const Bar *bar, double memory) {
    return sqrt((1 - memory) * bar->unit * bar->unit + memory * bar->calm * bar->calm);
}

static void derive(const Stretch *s) {
    stretch_volatility(s->first, s, FAST_DECAY);
    stretch_volatility(s->second, s, SLOW_DECAY);
    for (int64_t i = 0; i < s->count; i++) {
        double least = 1e-9 * fabs(s->held[i]) + 1e-30;
        least = fmax(least, s->symbol->number >= 0 ? LEAST_SHARE * s->fit->change : 0);
        s->bars[i].calm = (float)fmax(s->second[i], least);
        s->bars[i].unit =
            isnan(s->first[i]) ? NAN : (float)fmax(s->first[i], fmax(least, 0.2 * s->second[i]));
    }
    stretch_distances(s);
    for (int64_t i = 0; i < s->count; i++) {
        const Bar *bar = &s->bars[i];
        s->own_inputs[i].move = s->panel->job->target.anchor
                                    ? stretch_input(s->distances[i].month / usual_change(bar, 0.5))
                                    : stretch_level_input(s, i);
        s->own_inputs[i].trend = stretch_input(log((double)bar->unit / bar->calm));
    }
}

static void find_terms(double terms[TERM_COUNT], const Panel *panel, const SymbolFit *fit,
                       int64_t row) {
    const Bar *bar = &panel->bars[row];
    const Distances *d = &panel->distances[row];
    double unit = usual_change(bar, panel->fit->memory);
    (void)fit;
    terms[TERM_CONSTANT] = 1;
    terms[TERM_WEEK] = CLAMP(d->week / unit, -LIMIT, LIMIT);
    terms[TERM_MONTH] = CLAMP(d->month / unit, -LIMIT, LIMIT);
    terms[TERM_SLOW] = fabs(d->slow / unit) > SLOW_LIMIT ? 0 : d->slow / unit;
}

static double change_of(const Panel *panel, const SymbolFit *fit, int64_t row, int step,
                        double outcome) {
    const Bar *bar = &panel->bars[row];
    double change = outcome - fit->profile[bar[step].slot] - bar->level + fit->profile[bar->slot];
    double limit = LIMIT * sqrt(step);
    return CLAMP(change / usual_change(bar, panel->fit->memory), -limit, limit);
}

static void forecast(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                     const uint8_t *slots) {
    const SymbolFit *fit = panel_fit(panel, symbol);
    const Bar *bar = &panel->bars[row];
    double unit = usual_change(bar, panel->fit->memory);
    double terms[TERM_COUNT];
    find_terms(terms, panel, fit, row);
    for (int h = 0; h < panel->job->horizon; h++) {
        const double *coefficients = autoregression_step(fit, h);
        double change = unit * autoregression_sum(coefficients, terms);
        frames[h] = (Frame){.center = bar->level - fit->profile[bar->slot] + change +
                                      fit->profile[slots[h]],
                            .scale = unit * coefficients[TERM_SPREAD]};
    }
}

/* How badly a memory foretells the size of the next change, if that is Laplace's. */
static double misfit(const Panel *p, Time until, double memory) {
    double sizes = 0;
    double logs = 0;
    double count = 0;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = s->number < 0 ? s->first : panel_row_at(p, s, until);
        for (int64_t row = s->first; row + 1 < end; row++) {
            if (panel_is_sample(p, row) && !isnan(p->bars[row + 1].change)) {
                double unit = usual_change(&p->bars[row], memory);
                sizes += fmin(fabsf(p->bars[row + 1].change) / unit, LIMIT);
                logs += log(unit);
                count++;
            }
        }
    }
    return log(sizes / count) + logs / count;
}

static bool fit_regressions(Fit *fit, const Panel *panel, Time until, Error *error) {
    static const Autoregression har = {
        .terms = find_terms, .response = change_of, .pooled_terms = TERM_COUNT};
    double best = memories[0];
    double least = INFINITY;
    for (int i = 0; i < COUNT_OF(memories); i++) {
        double own = misfit(panel, until, memories[i]);
        best = own < least ? memories[i] : best;
        least = fmin(least, own);
    }
    fit->memory = best;
    return autoregression_fit(&har, fit, panel, until, error);
}

const Baseline baseline_har_changes = {
    .id = "har_changes",
    .name = "HAR",
    .coefficients = COEFFICIENTS,
    .derive = derive,
    .fit = fit_regressions,
    .forecast = forecast,
};
