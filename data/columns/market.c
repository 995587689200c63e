/* How a symbol moves with the market, which is the mean of the training symbols. */
#include "data/columns/columns.h"
#include "data/columns/span.h"

#define LINK_HALF_LIFE 120
#define LEAD_WINDOW ((Decay){.factor = 1, .bars = 512})

static const double *of_market(Span *span, const Column *column) {
    return span_term(span, &(Term){.column = column, .input = -1, .of_market = true});
}

/* The weighted correlation about zero of a[i] with b[i - lag]. */
static void correlate(double *out, const Span *span, const double *a, const double *b, int lag,
                      Decay decay) {
    double *a_squares = span->scratch;
    double *b_squares = span->scratch + span->count;
    for (int64_t i = 0; i < span->count; i++) {
        double x = term_bounded(a[i]);
        double y = i >= lag ? term_bounded(b[i - lag]) : 0;
        out[i] = x * y;
        a_squares[i] = x * x;
        b_squares[i] = y * y;
    }
    averages_sum(out, span->count, decay);
    averages_sum(a_squares, span->count, decay);
    averages_sum(b_squares, span->count, decay);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] /= sqrt(a_squares[i] * b_squares[i]);
    }
}

/* The correlation of the symbol's shocks with the market's. */
static void fill_market_link(double *out, Span *span, const Term *term) {
    (void)term;
    const double *own = span_column(span, &column_shock, 0);
    const double *market = of_market(span, &column_shock);
    correlate(out, span, own, market, 0, averages_half_life(LINK_HALF_LIFE));
}

static bool has_market(const Panel *panel, const Term *term) {
    (void)term;
    return fit_has_market(panel->fit);
}

const Column column_market_link = {
    .name = "market_link",
    .history = SLOW_HISTORY,
    .fill = fill_market_link,
    .reach = reach_of_slow_decay,
    .terms = "market_link",
    .suits = has_market,
};

static void fill_market_fall(double *out, Span *span, const Term *term) {
    (void)term;
    const double *shock = of_market(span, &column_shock);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = shock[i] < 0 ? shock[i] : 0;
    }
}

const Column column_market_fall = {
    .name = "market_fall",
    .history = SLOW_HISTORY,
    .fill = fill_market_fall,
    .terms = "market_fall",
    .suits = has_market,
};

/* How much of the symbol's move the market showed a bar earlier, as when it closes before others.
 *
 * For returns that is corr(own, market before), less what its own return before explains:
 * corr(own, own before) corr(own, market). Changes of a volatility undo one another, so there it
 * is corr(own, market before) - corr(market, own before), which is zero if all close together. */
static void fill_market_lead(double *out, Span *span, const Term *term) {
    (void)term;
    bool has_returns = recipe_has(&span->panel->fit->recipe, INGREDIENT_RETURNS);
    const Column *source = has_returns ? &column_shock : &column_change;
    const double *own = span_column(span, source, 0);
    const double *market = of_market(span, source);
    double *first = g_new(double, 2 * span->count);
    double *second = first + span->count;
    correlate(out, span, own, market, 1, LEAD_WINDOW);
    correlate(first, span, has_returns ? own : market, own, 1, LEAD_WINDOW);
    correlate(second, span, own, market, 0, LEAD_WINDOW);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] -= has_returns ? first[i] * second[i] : first[i];
    }
    g_free(first);
}

static int reach_of_lead(const Span *span, const Term *term) {
    (void)span, (void)term;
    return LEAD_WINDOW.bars + 1;
}

const Column column_market_lead = {.name = "market_lead",
                                   .history = SLOW_HISTORY,
                                   .fill = fill_market_lead,
                                   .reach = reach_of_lead};
