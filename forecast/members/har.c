/* The heterogeneous autoregression (Corsi, 2009): for each symbol and step, the change of level on
 * its distances from its means over 5 and 22 bars, and from its mean on the training dates. With a
 * constant, those span what the means over 1, 5 and 22 bars do. */
#include "forecast/members/autoregression.h"

enum { TERM_CONSTANT, TERM_WEEK, TERM_MONTH, TERM_LEVEL };

static void find_terms(double terms[HAR_TERMS], const MemberFit *self, const Origin *origin) {
    (void)self;
    const Panel *panel = origin->panel;
    const Bar *bar = &panel->bars[origin->row];
    double unit = panel_unit(panel, origin->row);
    double month = panel_kept(panel, INGREDIENT_MONTH, origin->row);
    double mean = panel_fit(panel, origin->symbol)->level.mean;
    terms[TERM_CONSTANT] = 1;
    terms[TERM_WEEK] = panel_kept(panel, INGREDIENT_WEEK, origin->row) / unit;
    terms[TERM_MONTH] = month / unit;
    terms[TERM_LEVEL] = (bar->level - bar->season - month - mean) / unit;
}

static double change_of(const MemberFit *self, const Origin *origin, int step, double outcome) {
    (void)self;
    const Bar *bar = &origin->panel->bars[origin->row];
    return (outcome - bar[step].season - (bar->level - bar->season)) /
           panel_unit(origin->panel, origin->row);
}

static void fit(MemberFit *self, const Panel *panel, const FitDates *dates) {
    /* A new symbol has no mean to return to. */
    static const Autoregression har = {
        .terms = find_terms, .response = change_of, .pooled_terms = TERM_LEVEL};
    autoregression_fit(&har, self, panel, dates->split.validation);
}

static void forecast(Frame *frames, const MemberFit *self, const Origin *origin) {
    const Bar *bar = &origin->panel->bars[origin->row];
    double unit = panel_unit(origin->panel, origin->row);
    double terms[HAR_TERMS];
    find_terms(terms, self, origin);
    for (int h = 0; h < self->all->horizon; h++) {
        Frame change = autoregression_at(self, origin, h, terms);
        frames[h] =
            (Frame){.center = bar->level - bar->season + unit * change.center + origin->seasons[h],
                    .scale = unit * change.scale};
    }
}

const Member member_har = {
    .id = "har",
    .name = "HAR",
    .step_parameters = HAR_PARAMETERS,
    .fit = fit,
    .forecast = forecast,
};
