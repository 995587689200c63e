/* HAR for realised volatility: its logarithm over the next bars, on its logarithms over the last
 * 5, 22 and 66. */
#include "base/macros.h"
#include "data/baseline/autoregression.h"
#include "data/baseline/baselines.h"
#include "data/target/squares.h"

#define LEAST_SHARE_OF_CALM 0.02 /* for a price that did not move */

static double trailing(const Panel *panel, int64_t row, int bars) {
    const Bar *bar = &panel->bars[row];
    double least = LEAST_SHARE_OF_CALM * bar->calm * sqrt(panel->fit->rhythm.per_year);
    return bar->age > 1 ? fmax(squares_volatility(panel, row, MIN(bars, bar->age - 1)), least)
                        : NAN;
}

/* A bar's value, which is shown beside the forecasts, becomes the volatility of the last horizon.
 */
static void derive(const Stretch *s) {
    baseline_ewma.derive(s);
    for (Bar *bar = s->bars; bar < s->bars + s->count; bar++) {
        bar->value = trailing(s->panel, bar - s->panel->bars, MIN(s->panel->job->horizon, 512));
    }
}

static void find_terms(double terms[TERM_COUNT], const Panel *panel, const SymbolFit *fit,
                       int64_t row) {
    static const int spans[TERM_COUNT] = {0, 5, 22, 66};
    (void)fit;
    terms[0] = 1;
    for (int t = 1; t < TERM_COUNT; t++) {
        terms[t] = log(trailing(panel, row, spans[t]));
    }
}

/* What the times of day of the bars up to the step add to its log volatility. */
static double season_of(double variance, int steps) {
    return 0.5 * log(variance / steps);
}

static double unseasoned(const Panel *panel, const SymbolFit *fit, int64_t row, int step,
                         double outcome) {
    if (!interval_is_intraday(panel->fit->interval)) {
        return outcome;
    }
    double variance = 0;
    for (int h = 1; h <= step; h++) {
        variance += exp(2 * fit->profile[panel->bars[row + h].slot]);
    }
    return outcome - season_of(variance, step);
}

static void forecast(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                     const uint8_t *slots) {
    const SymbolFit *fit = panel_fit(panel, symbol);
    bool intraday = interval_is_intraday(panel->fit->interval);
    double terms[TERM_COUNT];
    double variance = 0;
    find_terms(terms, panel, fit, row);
    for (int h = 0; h < panel->job->horizon; h++) {
        const double *coefficients = autoregression_step(fit, h);
        variance += intraday ? exp(2 * fit->profile[slots[h]]) : 0;
        frames[h] = (Frame){.center = autoregression_sum(coefficients, terms) +
                                      (intraday ? season_of(variance, h + 1) : 0),
                            .scale = coefficients[TERM_SPREAD]};
    }
}

static bool fit_regressions(Fit *fit, const Panel *panel, Time until, Error *error) {
    static const Autoregression har = {
        .terms = find_terms, .response = unseasoned, .pooled_terms = TERM_COUNT};
    return autoregression_fit(&har, fit, panel, until, error);
}

const Baseline baseline_har_realized = {
    .id = "har_realized",
    .name = "HAR",
    .coefficients = COEFFICIENTS,
    .profile_scales = true,
    .derive = derive,
    .fit = fit_regressions,
    .forecast = forecast,
};
