/* The job's observed inputs, standardised as the network has them. */
#include "data/columns/columns.h"
#include "data/columns/span.h"

enum { MOST_INPUTS = 12 }; /* that the regression takes; one with a link counts twice */

static void fill_input(double *out, Span *span, const Term *term) {
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = panel_input(span->panel, span->first + i, term->input);
    }
}

const Column column_input = {
    .name = "input",
    .history = FAST_HISTORY,
    .reads_input = true,
    .input_role = ROLE_OBSERVED,
    .fill = fill_input,
};

/* The input less its mean up to the bar before. */
static void fill_input_change(double *out, Span *span, const Term *term) {
    const double *x = span_term(span, &(Term){.column = &column_input, .input = term->input});
    span_decay(out, span, x, term->argument);
    for (int64_t i = span->count - 1; i >= 0; i--) {
        out[i] = i > 0 ? x[i] - out[i - 1] : NAN;
    }
}

static int reach_of_input_change(const Span *span, const Term *term) {
    return reach_of_half_life(span, term) + 1;
}

/* How many sets of terms an input gets. A shared series also enters times the link. */
static int sets_of(const Fit *fit, int input) {
    const Feature *feature = &fit->features[input];
    const Term *returns = &fit->recipe.ingredients[INGREDIENT_RETURNS];
    bool is_returns = returns->column == &column_input && returns->input == input;
    if (feature->role != ROLE_OBSERVED || feature->type != INPUT_REAL ||
        !feature->family->is_users || is_returns) {
        return 0;
    }
    return *feature->symbol && fit_has_market(fit) ? 2 : 1;
}

static bool suits_input_change(const Panel *panel, const Term *term) {
    int earlier = 0;
    for (int input = 0; input < term->input; input++) {
        earlier += sets_of(panel->fit, input);
    }
    return earlier < MOST_INPUTS && sets_of(panel->fit, term->input) > term->times_link;
}

const Column column_input_change = {
    .name = "input_change",
    .of_level = true,
    .history = SLOW_HISTORY + 8,
    .reads_input = true,
    .input_role = ROLE_OBSERVED,
    .fill = fill_input_change,
    .reach = reach_of_input_change,
    .terms = "input_change(0.1) input_change(0.1)*link input_change(3) input_change(3)*link "
             "input_change(15) input_change(15)*link input_change(90) input_change(90)*link",
    .suits = suits_input_change,
};
