#include "data/lead.h"

#include "data/columns/columns.h"
#include "data/columns/gather.h"

/* The column is a correlation over 512 bars, so by chance it is within about 0.045 of zero. */
#define LEAST_LEAD 0.05
#define STANDARD_ERRORS 3.5
#define CLEAR_LEAD 0.2
enum { FULL_WINDOW = 512, LEAST_AGE = 128 };

static bool may_be_led(const Panel *panel) {
    return fit_has_market(panel->fit) && !interval_is_intraday(panel->fit->interval);
}

static double *find_leads(const Panel *panel) {
    bool has_returns = recipe_has(&panel->fit->recipe, INGREDIENT_RETURNS);
    Term source = {
        .column = has_returns ? &column_shock : &column_change, .input = -1, .of_market = true};
    double *leads = panel_new_column(panel, sizeof(double));
    Market market;
    Sweep sweep = sweep_of(panel, &market);
    gather_market(&market, &sweep, &source, 1, true);
    sweep_cells(leads, sweep, &(Term){.column = &column_market_lead, .input = -1});
    market_free(&market);
    return leads;
}

/* The mean of the windows that do not overlap, from the last one back. */
static bool is_led(const Panel *panel, const double *leads, int64_t first, int64_t end) {
    double sum = 0;
    double bars = 0;
    for (int64_t row = end - 1; row >= first; row -= MIN(panel->bars[row].age, FULL_WINDOW)) {
        int age = MIN(panel->bars[row].age, FULL_WINDOW);
        if (age >= LEAST_AGE && !isnan(leads[row])) {
            sum += age * leads[row];
            bars += age;
        }
    }
    return sum / bars > fmax(LEAST_LEAD, STANDARD_ERRORS / sqrt(bars));
}

void lead_fit(Fit *fit, const Panel *panel, Time until) {
    for (int i = 0; i < fit->symbols.count; i++) {
        fit->by_symbol[i].market_lag = MARKET_SAME_BAR;
    }
    if (!may_be_led(panel)) {
        return;
    }
    double *leads = find_leads(panel);
    for (const PanelSymbol *s = panel->symbols; s < panel->symbols + panel->symbol_count; s++) {
        if (s->number >= 0 && is_led(panel, leads, s->first, panel_row_at(panel, s, until))) {
            fit->by_symbol[s->number].market_lag = MARKET_LAGGED;
        }
    }
    panel_free_column(panel, leads);
}

void lead_mark(Panel *panel) {
    double *leads = NULL;
    for (const PanelSymbol *s = panel->symbols; s < panel->symbols + panel->symbol_count; s++) {
        if (!may_be_led(panel) || panel_fit(panel, s)->market_lag != MARKET_UNTESTED) {
            continue;
        }
        if (!leads) {
            leads = find_leads(panel);
        }
        for (int64_t row = s->first; row < s->first + s->count; row++) {
            int bars = MIN(panel->bars[row].age, FULL_WINDOW);
            if (bars >= LEAST_AGE && leads[row] > CLEAR_LEAD * sqrt((double)FULL_WINDOW / bars)) {
                panel->bars[row].marks |= MARK_LED;
            }
        }
    }
    panel_free_column(panel, leads);
}
