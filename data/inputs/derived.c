/* The inputs that are derived from the target: its latest move, its slower one, the market's mean
 * of the first, and what the regression expects. */
#include "data/inputs/families.h"
#include "data/panel.h"

static Term move_of(const Fit *fit) {
    return fit->recipe.ingredients[INGREDIENT_MOVE];
}

const InputFamily input_target = {
    .name = "target", .implicit = true, .type = INPUT_REAL, .stage = STAGE_TARGET, .term = move_of};

static Term trend_of(const Fit *fit) {
    return fit->recipe.ingredients[INGREDIENT_TREND];
}

const InputFamily input_target_trend = {
    .name = "target_trend",
    .implicit = true,
    .type = INPUT_REAL,
    .stage = STAGE_TARGET,
    .term = trend_of,
};

static Term market_move_of(const Fit *fit) {
    Term term = move_of(fit);
    term.of_market = true;
    return term;
}

static bool has_several_symbols(const Job *job, const Bars *bars, const Fit *fit) {
    (void)job, (void)fit;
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
    .stage = STAGE_MARKET,
    .suits = has_several_symbols,
    .term = market_move_of,
};

/* The regression's correction to the baseline for the next bar, which the network corrects in turn.
 * A past bar of a job with `origins` has none. */
#define SUPPLIED(id) .name = id, .implicit = true, .type = INPUT_REAL, .stage = STAGE_FORECASTER

const InputFamily input_anchor_move = {SUPPLIED("anchor_move")};
const InputFamily input_anchor_scale = {SUPPLIED("anchor_scale")};

/* A term of the regression's, by name, for each step from the origin. It is zero in the past. */
const InputFamily input_step = {SUPPLIED("step")};
