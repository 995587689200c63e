/* The one screen of whole bars. It finds where each series restarts, keeps bad ticks, ranges and
 * volumes and frozen stretches out of all that is derived, and marks the bars where something that
 * it doubted still has an effect. */
#pragma once

#include "data/panel.h"

/* Once, when the symbols have their gap limits. It sets each bar's age, slot, change and marks. */
void screen_panel(Panel *panel);

/* The share of a symbol's changes before row `end` that are zero. */
double screen_unchanged_share(const Panel *panel, const PanelSymbol *symbol, int64_t end);

/* Adds the marks that compare a bar with the training dates. */
void screen_against_fit(Panel *panel);

/* Marks the bars that data.real_jumps names for a symbol. */
void screen_vouch(BarMarks *marks, const Time *times, int64_t count, const Job *job,
                  const char *symbol, const Zone *zone);
