/* What the data says against a forecast from an origin. `ok` means that none of these holds. */
#pragma once

#include "data/panel.h"

typedef struct Doubt {
    const char *status, *reason;
    bool (*holds)(const Panel *panel, const PanelSymbol *symbol, int64_t row);
} Doubt;

/* The gravest that holds, or NULL. */
const Doubt *doubt_at(const Panel *panel, const PanelSymbol *symbol, int64_t row);
