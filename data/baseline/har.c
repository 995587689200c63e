/* Corsi's heterogeneous autoregression: for each symbol and step, the change of level on its
 * distances from its means over 5 and 22 bars, and from its mean on the training dates. */
#include "data/baseline/autoregression.h"
#include "data/target/stretch.h"

static void derive(const Stretch *s) {
    bool known = s->symbol->number >= 0;
    stretch_distances(s);
    if (!known) {
        stretch_volatility(s->second, s, SLOW_DECAY);
    }
    for (int64_t i = 0; i < s->count; i++) {
        Bar *bar = &s->bars[i];
        double least = 1e-9 * fabs(s->held[i]) + 1e-30;
        bar->unit = (float)(known ? s->fit->change : s->second[i] < least ? least : s->second[i]);
        const Distances *d = &s->distances[i];
        s->own_inputs[i].move = s->panel->job->target.anchor ? stretch_input(d->month / bar->unit)
                                                             : stretch_level_input(s, i);
        s->own_inputs[i].trend = stretch_input((d->slow - d->month) / bar->unit);
    }
}

enum { TERM_CONSTANT, TERM_WEEK, TERM_MONTH, TERM_LEVEL };

/* With a constant, these span what the means over 1, 5 and 22 bars do. */
static void find_terms(double terms[TERM_COUNT], const Panel *panel, const SymbolFit *fit,
                       int64_t row) {
    const Bar *bar = &panel->bars[row];
    const Distances *d = &panel->distances[row];
    terms[TERM_CONSTANT] = 1;
    terms[TERM_WEEK] = d->week / bar->unit;
    terms[TERM_MONTH] = d->month / bar->unit;
    terms[TERM_LEVEL] =
        (bar->level - fit->profile[bar->slot] - d->month - fit->level.mean) / bar->unit;
}

static void forecast(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                     const uint8_t *slots) {
    const SymbolFit *fit = panel_fit(panel, symbol);
    const Bar *bar = &panel->bars[row];
    double terms[TERM_COUNT];
    find_terms(terms, panel, fit, row);
    for (int h = 0; h < panel->job->horizon; h++) {
        const double *coefficients = autoregression_step(fit, h);
        double change = autoregression_sum(coefficients, terms);
        frames[h] = (Frame){.center = bar->level - fit->profile[bar->slot] + bar->unit * change +
                                      fit->profile[slots[h]],
                            .scale = bar->unit * coefficients[TERM_SPREAD]};
    }
}

static double change_of(const Panel *panel, const SymbolFit *fit, int64_t row, int step,
                        double outcome) {
    const Bar *bar = &panel->bars[row];
    return (outcome - fit->profile[bar[step].slot] - bar->level + fit->profile[bar->slot]) /
           bar->unit;
}

static bool fit_regressions(Fit *fit, const Panel *panel, Time until, Error *error) {
    /* A new symbol has no mean to return to. */
    static const Autoregression har = {
        .terms = find_terms, .response = change_of, .pooled_terms = TERM_LEVEL};
    return autoregression_fit(&har, fit, panel, until, error);
}

const Baseline baseline_har = {
    .id = "har",
    .name = "HAR",
    .coefficients = COEFFICIENTS,
    .derive = derive,
    .fit = fit_regressions,
    .forecast = forecast,
};
