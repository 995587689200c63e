#include "data/derive.h"

#include "base/sorted.h"
#include "data/baskets.h"
#include "data/columns/columns.h"
#include "data/columns/sweep.h"
#include "data/habits.h"
#include "data/inputs/families.h"
#include "data/inputs/inputs.h"
#include "data/lead.h"
#include "data/origins.h"
#include "data/screen/screen.h"
#include "data/seasons.h"
#include "data/spread.h"

enum { LEAST_ORIGINS = 250 }; /* to learn from; with fewer, every bar is */

/* A basket with other weights than it was trained with is another symbol. */
static void number_symbols(Panel *panel, const Fit *fit) {
    panel->fit = fit;
    for (PanelSymbol *s = panel->symbols; s < panel->symbols + panel->symbol_count; s++) {
        s->number = names_find(&fit->symbols, s->name);
        if (s->number >= 0 &&
            fit->by_symbol[s->number].basket != baskets_fingerprint(panel->job, s->name)) {
            s->number = -1;
        }
    }
}

static void give_calendars(Panel *panel) {
    panel->trained_symbols = 0;
    for (PanelSymbol *s = panel->symbols; s < panel->symbols + panel->symbol_count; s++) {
        const SymbolFit *own = panel_fit(panel, s);
        panel->trained_symbols += s->number >= 0;
        s->calendar = panel->calendar;
        s->calendar.holidays[HOLIDAYS_OF_MARKET] = panel->fit->holidays;
        s->calendar.holidays[HOLIDAYS_OF_SYMBOL] = own->holidays;
        if (own->keeps_utc) {
            s->calendar.zone = (Zone){0};
        }
    }
}

/* An observed column that is signed, and says nothing of its next value, holds returns. */
static bool holds_returns(const Panel *p, int input, Time until) {
    const Feature *f = &p->fit->features[input];
    if (f->family != &input_column || f->role != ROLE_OBSERVED || f->type != INPUT_REAL) {
        return false;
    }
    double squares = 0;
    double products = 0;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = s->first + 1, end = panel_row_at(p, s, until); row < end; row++) {
            squares += panel_input(p, row, input) * panel_input(p, row, input);
            products += panel_input(p, row, input) * panel_input(p, row - 1, input);
        }
    }
    Scaler scaler = p->fit->pooled.scalers[input];
    return fabs(scaler.mean) < 0.3 * scaler.deviation && fabs(products) < 0.2 * squares;
}

/* A target that has no returns of its own takes the close's, or an input's. */
static void find_returns(Fit *fit, const Panel *panel, Time until) {
    Term *returns = &fit->recipe.ingredients[INGREDIENT_RETURNS];
    if (!returns->column && fit_has_input(fit, input_bar_return.name)) {
        *returns = (Term){.column = &column_close_return, .input = -1};
    }
    for (int i = 0; !returns->column && i < fit->feature_count; i++) {
        if (holds_returns(panel, i, until)) {
            *returns = (Term){.column = &column_input, .input = i};
        }
    }
}

static bool has_few_origins(Fit *fit, const Panel *panel, Time until) {
    fit->trains_on_every_bar = false;
    Origins origins = origins_to_learn_from(panel, TIME_MIN, until);
    bool has_few = origins.count < LEAST_ORIGINS;
    origins_free(&origins);
    return has_few;
}

bool derive_fit(Fit *fit, Panel *panel, Time until, Error *error) {
    const InputFitting fitting = {.fit = fit, .until = until};
    number_symbols(panel, fit);
    habits_fit_calendars(fit, panel, until);
    give_calendars(panel);
    screen_panel(panel);
    habits_fit_scales(fit, panel, until);
    screen_against_fit(panel);
    spread_choose(panel);
    if (fit->symbols.count == 0) {
        return true; /* there is nothing to learn from, as the caller will find */
    }
    if (!inputs_fill(panel, STAGE_TABLE, &fitting, error)) {
        return false;
    }
    find_returns(fit, panel, until);
    seasons_fit(fit, panel, until);
    lead_fit(fit, panel, until);
    lead_mark(panel);
    fit->trains_on_every_bar = panel->job->origins.count > 0 && has_few_origins(fit, panel, until);
    return inputs_fill(panel, STAGE_TARGET, &fitting, error) &&
           inputs_fill(panel, STAGE_MARKET, &fitting, error);
}

void derive_apply(Panel *panel, const Fit *fit) {
    number_symbols(panel, fit);
    give_calendars(panel);
    screen_panel(panel);
    screen_against_fit(panel);
    spread_choose(panel);
    inputs_fill(panel, STAGE_TABLE, NULL, NULL);
    seasons_apply(panel);
    lead_mark(panel);
    inputs_fill(panel, STAGE_TARGET, NULL, NULL);
    inputs_fill(panel, STAGE_MARKET, NULL, NULL);
}
