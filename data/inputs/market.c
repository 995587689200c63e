/* The market's mean of the target's first input. */
#include "data/market.h"
#include "base/macros.h"

static bool compute(double *by_row, Panel *p, const Bars *bars, const Feature *feature,
                    Error *error) {
    (void)bars, (void)feature;
    Market market;
    if (!market_create(&market, p, 1, error)) {
        return false;
    }
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = s->first; s->number >= 0 && row < s->first + s->count; row++) {
            if (!isnan(p->own_inputs[row].move)) {
                market_add(&market, p, s, row, &(double){p->own_inputs[row].move});
            }
        }
    }
    market_settle(&market, p);
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = s->first; row < s->first + s->count; row++) {
            market_means(&by_row[row], &market, p, row);
        }
    }
    free(market.totals);
    return true;
}

static bool has_several_symbols(const Bars *bars, const Fit *fit) {
    (void)fit;
    int count = 0;
    for (int i = 0; i < bars->symbols.count; i++) {
        count += bars->series[i].count > 0;
    }
    return count > 1;
}

const InputFamily input_market = {
    .name = "market",
    .built_in = true,
    .defaults = BIT(ROLE_OBSERVED),
    .type = INPUT_REAL,
    .fixed_type = true,
    .observed_only = true,
    .across = true,
    .history = HISTORY_BARS,
    .suits = has_several_symbols,
    .compute = compute,
};
