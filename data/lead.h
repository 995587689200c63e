/* Daily bars of one date may close many hours apart. A symbol that closes early would then see, in
 * the market's move of its own date, part of its own next move. That shows as the column
 * market_lead, and such a symbol is given the market of the bar before. */
#pragma once

#include "data/panel.h"

/* Tests each training symbol, on bars before `until`. */
void lead_fit(Fit *fit, const Panel *panel, Time until);

/* Marks the bars at which the market clearly leads a symbol that was never tested. */
void lead_mark(Panel *panel);
