/* The root mean square of a price's log returns over the next `step` bars, annualised as options
 * are quoted, and modelled as its logarithm. */
#include <glib.h>

#include "data/panel.h"

/* The panel's `squares` are running sums of squared returns, in whole grains that may wrap around.
 * The sum between two bars is therefore exact, wherever the reading began. */
#define GRAIN 0x1p-52
#define MOST_SQUARE 4.0

#define LEAST_SHARE_OF_SLOW 0.02 /* for a price that did not move */
enum { MOST_TRAILING = 512 };

static void sum_squares(Panel *panel) {
    uint64_t sum = 0;
    panel->squares = panel_new_column(panel, sizeof(uint64_t));
    for (int64_t row = 0; row < panel->rows; row++) {
        double change = panel->bars[row].change;
        if (!isnan(change)) {
            sum += (uint64_t)(fmin(change * change, MOST_SQUARE) / GRAIN);
        }
        panel->squares[row] = sum;
    }
}

static double bars_per_year(const Panel *panel, int64_t row) {
    return panel_fit(panel, panel_symbol_of(panel, row))->rhythm.per_year;
}

/* Over the `bars` returns that end with `row`, for one bar. */
static double volatility(const Panel *panel, int64_t row, int bars) {
    return sqrt((double)(panel->squares[row] - panel->squares[row - bars]) * GRAIN / bars);
}

static double outcome(const Panel *panel, int64_t origin, int step) {
    double annual = volatility(panel, origin + step, step) * sqrt(bars_per_year(panel, origin));
    return target_log_encode(annual, 1);
}

static double trailing(const Panel *panel, int64_t origin, int bars) {
    bars = MIN(MIN(bars, MOST_TRAILING), panel->bars[origin].age - 1);
    if (bars < 1) {
        return NAN;
    }
    double least = LEAST_SHARE_OF_SLOW * panel_kept(panel, INGREDIENT_SLOW_UNIT, origin);
    return fmax(volatility(panel, origin, bars), least) * sqrt(bars_per_year(panel, origin));
}

const TargetKind target_realized_volatility = {
    .default_column = "close",
    .encode = target_log_encode,
    .decode = target_log_decode,
    .prepare = sum_squares,
    .outcome = outcome,
    .trailing = trailing,
    .prices = true,
    .is_volatility = true,
    .screen = {.split_sized = SPLIT_SIZED},
    .ingredients = {[INGREDIENT_UNIT] = "ewma_volatility",
                    [INGREDIENT_SLOW_UNIT] = "slow_volatility",
                    [INGREDIENT_MOVE] = "return_in_units",
                    [INGREDIENT_TREND] = "unit_trend",
                    [INGREDIENT_RETURNS] = "change",
                    [INGREDIENT_VOLATILITY] = "range_volatility",
                    [INGREDIENT_SEASONAL] = "range_volatility",
                    [INGREDIENT_GUESS] = "annual_base"},
    .season_scales = true,
    .baseline = "har_realized",
    .inputs = "target target_trend anchor_scale anchor_move",
    .unanchored = "har_realized",
    .unanchored_move = "return_in_units",
};
