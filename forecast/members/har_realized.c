/* HAR (Corsi, 2009) for realised volatility: its logarithm over the next bars, on its logarithms
 * over the last 5, 22 and 66. */
#include "forecast/members/autoregression.h"

static void find_terms(double terms[HAR_TERMS], const MemberFit *self, const Origin *origin) {
    static const int spans[HAR_TERMS] = {0, 5, 22, 66};
    const Panel *panel = origin->panel;
    (void)self;
    terms[0] = 1;
    for (int t = 1; t < HAR_TERMS; t++) {
        terms[t] = panel->squares ? log(panel->kind->trailing(panel, origin->row, spans[t])) : NAN;
    }
}

static double variance_of(double season) {
    return season != 0 ? exp(2 * season) : 1;
}

/* What the seasons of the bars up to a step add to its log volatility. */
static double season_of(double variance, int steps) {
    return variance != steps ? 0.5 * log(variance / steps) : 0;
}

static double unseasoned(const MemberFit *self, const Origin *origin, int step, double outcome) {
    (void)self;
    double variance = 0;
    for (int h = 1; h <= step; h++) {
        variance += variance_of(origin->panel->bars[origin->row + h].season);
    }
    return outcome - season_of(variance, step);
}

static void fit(MemberFit *self, const Panel *panel, const FitDates *dates) {
    static const Autoregression har = {
        .terms = find_terms, .response = unseasoned, .pooled_terms = HAR_TERMS};
    autoregression_fit(&har, self, panel, dates->split.validation);
}

static void forecast(Frame *frames, const MemberFit *self, const Origin *origin) {
    double terms[HAR_TERMS];
    double variance = 0;
    find_terms(terms, self, origin);
    for (int h = 0; h < self->all->horizon; h++) {
        variance += variance_of(origin->seasons[h]);
        frames[h] = autoregression_at(self, origin, h, terms);
        frames[h].center += season_of(variance, h + 1);
    }
}

const Member member_har_realized = {
    .id = "har_realized",
    .name = "HAR",
    .step_parameters = HAR_PARAMETERS,
    .fit = fit,
    .forecast = forecast,
};
