/* HAR (Corsi, 2009) for a series in a unit of its own, which may wander: the change on the
 * distances from the means over 5, 22 and some 180 bars, all in recent usual changes. Nothing pulls
 * it back to a level of the training dates, and its spread forgets an old jump. */
#include "forecast/members/autoregression.h"

enum { TERM_CONSTANT, TERM_WEEK, TERM_MONTH, TERM_SLOW };

#define LIMIT 12     /* of a term or a response, so that no one bar decides the fit */
#define SLOW_LIMIT 6 /* a series further than this from its slow mean has left it for good */

/* `memory` is the share of the slow variance. It is each symbol's last parameter. */
static double usual_change(const Panel *panel, int64_t row, double memory) {
    double fast = panel_unit(panel, row);
    double slow = panel_kept(panel, INGREDIENT_SLOW_UNIT, row);
    return sqrt((1 - memory) * fast * fast + memory * slow * slow);
}

static double unit_of(const MemberFit *self, const Origin *origin) {
    double memory = member_parameters(self, origin->symbol)[self->width - 1];
    return usual_change(origin->panel, origin->row, memory);
}

static void find_terms(double terms[HAR_TERMS], const MemberFit *self, const Origin *origin) {
    double unit = unit_of(self, origin);
    double week = panel_kept(origin->panel, INGREDIENT_WEEK, origin->row) / unit;
    double month = panel_kept(origin->panel, INGREDIENT_MONTH, origin->row) / unit;
    double slow = panel_kept(origin->panel, INGREDIENT_HALF_YEAR, origin->row) / unit;
    terms[TERM_CONSTANT] = 1;
    terms[TERM_WEEK] = CLAMP(week, -LIMIT, LIMIT);
    terms[TERM_MONTH] = CLAMP(month, -LIMIT, LIMIT);
    terms[TERM_SLOW] = fabs(slow) > SLOW_LIMIT ? 0 : slow;
}

static double change_of(const MemberFit *self, const Origin *origin, int step, double outcome) {
    const Bar *bar = &origin->panel->bars[origin->row];
    double change =
        (outcome - bar[step].season - (bar->level - bar->season)) / unit_of(self, origin);
    double limit = LIMIT * sqrt(step);
    return CLAMP(change, -limit, limit);
}

/* The mean negative log likelihood of the next change, if that is Laplace's. */
static double misfit(const Panel *p, Time until, double memory) {
    double sizes = 0;
    double logs = 0;
    double count = 0;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = s->number < 0 ? s->first : panel_row_at(p, s, until);
        for (int64_t row = s->first; row + 1 < end; row++) {
            const Bar *bar = &p->bars[row];
            double change = bar[1].change - (bar[1].season - bar->season);
            if (panel_is_sample(p, row) && !isnan(change)) {
                double unit = usual_change(p, row, memory);
                sizes += fmin(fabs(change) / unit, LIMIT);
                logs += log(unit);
                count++;
            }
        }
    }
    return log(sizes / count) + logs / count;
}

static double choose_memory(const Panel *panel, Time until) {
    static const double memories[] = {0.05, 0.25, 0.5, 0.75, 1};
    double best = memories[0];
    double least = INFINITY;
    for (int i = 0; i < COUNT_OF(memories); i++) {
        double own = misfit(panel, until, memories[i]);
        if (own < least) {
            least = own;
            best = memories[i];
        }
    }
    return best;
}

static void fit(MemberFit *self, const Panel *panel, const FitDates *dates) {
    static const Autoregression har = {
        .terms = find_terms, .response = change_of, .pooled_terms = HAR_TERMS};
    double memory = choose_memory(panel, dates->split.validation);
    for (int64_t i = 1; i <= 1 + panel->fit->symbols.count; i++) {
        self->parameters[i * self->width - 1] = memory;
    }
    autoregression_fit(&har, self, panel, dates->split.validation);
}

static void forecast(Frame *frames, const MemberFit *self, const Origin *origin) {
    const Bar *bar = &origin->panel->bars[origin->row];
    double unit = unit_of(self, origin);
    double terms[HAR_TERMS];
    find_terms(terms, self, origin);
    for (int h = 0; h < self->all->horizon; h++) {
        Frame change = autoregression_at(self, origin, h, terms);
        frames[h] =
            (Frame){.center = bar->level - bar->season + unit * change.center + origin->seasons[h],
                    .scale = unit * change.scale};
    }
}

const Member member_har_changes = {
    .id = "har_changes",
    .name = "HAR",
    .step_parameters = HAR_PARAMETERS,
    .fixed_parameters = 1,
    .fit = fit,
    .forecast = forecast,
};
