/* GJR-GARCH for each symbol of a price: as a rival, and as a term of the regression. A symbol with
 * too few returns to fit is given usual parameters around its own slow volatility. */
#include "data/columns/columns.h"
#include "data/columns/sweep.h"
#include "data/parts.h"
#include "forecast/members/garch_fit.h"
#include "forecast/members/members.h"
#include "forecast/members/regression/outlook.h"

enum { MOST_RETURNS = 4000, MEMORY_BARS = 512 };

static Garch *parameters_of(const MemberFit *self, const PanelSymbol *symbol) {
    return (Garch *)member_parameters(self, symbol);
}

typedef struct Fitting {
    MemberFit *self;
    const double *changes;
    Time until;
} Fitting;

static void fit_part(Panel *part, void *fitting) {
    const Fitting *f = fitting;
    for (const PanelSymbol *s = part->symbols; s < part->symbols + part->symbol_count; s++) {
        int64_t end = panel_row_at(part, s, f->until);
        int64_t count = MIN(end - s->first, MOST_RETURNS);
        if (s->number >= 0) {
            *parameters_of(f->self, s) = garch_fit(f->changes + end - count, count);
        }
    }
}

static void fit(MemberFit *self, const Panel *panel, const FitDates *dates) {
    double *changes = panel_new_column(panel, sizeof(double));
    sweep_cells(changes, sweep_of(panel, NULL), &(Term){.column = &column_change, .input = -1});
    parts_run(panel, fit_part,
              &(Fitting){.self = self, .changes = changes, .until = dates->split.validation});
    panel_free_column(panel, changes);
}

static Garch garch_at(const MemberFit *self, const Panel *panel, const PanelSymbol *symbol,
                      int64_t row) {
    Garch own = *parameters_of(self, symbol);
    double slow = panel_kept(panel, INGREDIENT_SLOW_UNIT, row);
    return own.omega > 0 ? own : garch_usual(slow * slow);
}

/* The next bar's variance. The recursion is unrolled, so as not to depend on where reading began.
 */
static void update_span(void *member, Span *span) {
    const MemberFit *self = member;
    Span deep = span_deepened(span, MEMORY_BARS);
    const double *changes = span_column(&deep, &column_change, 0);
    Garch g = garch_at(self, span->panel, span->symbol, span->first);
    double *news = span->scratch + span->count;
    for (int64_t i = deep.from; i < span->count; i++) {
        news[i] = garch_news(g, changes[i]);
    }
    averages_decay(news + deep.from, span->count - deep.from,
                   (Decay){.factor = g.beta, .bars = MEMORY_BARS}, span->scratch);
    for (int64_t i = span->from; i < span->count; i++) {
        double omega = garch_at(self, span->panel, span->symbol, span->first + i).omega;
        span->panel->members[self->index][span->first + i] =
            (float)((omega + news[i]) / (1 - g.beta));
    }
}

static void update(const MemberFit *self, Panel *panel) {
    Sweep sweep = sweep_of_seen(panel, NULL);
    panel->members[self->index] = panel_new_column(panel, sizeof(float));
    sweep_visit(&sweep, update_span, (void *)self);
}

/* For each step, the root of the mean variance of the bars up to it, with no season. */
static void find_volatilities(double *out, const MemberFit *self, const Origin *origin) {
    Garch g = garch_at(self, origin->panel, origin->symbol, origin->row);
    double variance = origin->panel->members[self->index][origin->row];
    double sum = 0;
    for (int h = 0; h < self->all->horizon; h++) {
        sum += variance;
        variance = g.omega + garch_persistence(g) * variance;
        out[h] = sqrt(sum / (h + 1));
    }
}

static void forecast_price(Frame *frames, const MemberFit *self, const Origin *origin) {
    double volatilities[MAX_HORIZON];
    double unit = panel_unit(origin->panel, origin->row);
    find_volatilities(volatilities, self, origin);
    for (int h = 0; h < self->all->horizon; h++) {
        frames[h] = origin->baseline[h];
        frames[h].scale *= volatilities[h] / unit;
    }
}

static void forecast_volatility(Frame *frames, const MemberFit *self, const Origin *origin) {
    double volatilities[MAX_HORIZON];
    double per_year = panel_fit(origin->panel, origin->symbol)->rhythm.per_year;
    double seasons = 0;
    find_volatilities(volatilities, self, origin);
    for (int h = 0; h < self->all->horizon; h++) {
        seasons += origin->seasons[h] != 0 ? exp(2.0 * origin->seasons[h]) : 1;
        frames[h] = (Frame){.center = log(volatilities[h] * sqrt(per_year * seasons / (h + 1))),
                            .scale = 1};
    }
}

static bool suits_price(const Panel *panel) {
    return strcmp(panel->kind->baseline, "ewma") == 0;
}

static bool suits_volatility(const Panel *panel) {
    return strcmp(panel->kind->baseline, "har_realized") == 0;
}

#define GARCH                                                                                      \
    .name = "garch", .fixed_parameters = sizeof(Garch) / sizeof(double), .fit = fit,               \
    .update = update

const Member member_garch = {GARCH, .id = "garch", .suits = suits_price,
                             .forecast = forecast_price};

const Member member_garch_volatility = {GARCH, .id = "garch_volatility", .suits = suits_volatility,
                                        .forecast = forecast_volatility};

/* log(its volatility up to the step / the EWMA's) */
static void fill_garch_scale(double *out, const Outlook *outlook, const Term *term) {
    (void)term;
    const MemberFit *self = &outlook->members->fits[MEMBER_garch];
    if (!self->member) {
        self = &outlook->members->fits[MEMBER_garch_volatility];
    }
    double unit = panel_unit(outlook->origin.panel, outlook->origin.row);
    if (self->member) {
        find_volatilities(out, self, &outlook->origin);
    }
    for (int h = 0; h < outlook->horizon; h++) {
        out[h] = self->member ? log(out[h] / unit) : NAN;
    }
}

static bool suits_term(const Panel *panel, const Term *term) {
    (void)term;
    return suits_price(panel) || suits_volatility(panel);
}

const Column column_garch_scale = {
    .name = "garch_scale",
    .history = SLOW_HISTORY,
    .fill_steps = fill_garch_scale,
    .terms = "garch_scale",
    .suits = suits_term,
};
