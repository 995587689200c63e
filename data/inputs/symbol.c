/* Inputs that never change: which symbol it is, and the filler of a role that has no other. */
#include "base/macros.h"
#include "data/panel.h"

static int symbol_number(const PanelSymbol *symbol) {
    return symbol->number + 1;
}

static int symbol_count(const Fit *fit) {
    return fit->symbols.count;
}

const InputFamily input_symbol = {
    .name = "symbol",
    .built_in = true,
    .defaults = BIT(ROLE_STATIC),
    .type = INPUT_CATEGORY,
    .fixed_type = true,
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
