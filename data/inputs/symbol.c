/* Inputs that never change: which symbol it is, and the filler of a role that has no other. */
#include "base/macros.h"
#include "data/spread.h"

static int symbol_number(const PanelSymbol *symbol) {
    return symbol->number + 1;
}

static int symbol_count(const Fit *fit) {
    return fit->symbols.count;
}

/* The network could not tell apart symbols that it is never shown. */
static bool are_all_studied(const Job *job, const Bars *bars, const Fit *fit) {
    (void)fit;
    return spread_stride_of(job, bars) == 1;
}

const InputFamily input_symbol = {
    .name = "symbol",
    .built_in = true,
    .defaults = BIT(ROLE_STATIC),
    .type = INPUT_CATEGORY,
    .fixed_type = true,
    .suits = are_all_studied,
    .of_symbol = symbol_number,
    .categories = symbol_count,
};

static int unknown_category(const PanelSymbol *symbol) {
    (void)symbol;
    return 0;
}

const InputFamily input_constant = {
    .name = "constant",
    .implicit = true,
    .type = INPUT_CATEGORY,
    .of_symbol = unknown_category,
};
