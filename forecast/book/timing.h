/* Which positions belong to which bar. A position is that at the close of the bar that its time
 * falls in; for daily and longer bars only its date counts. */
#pragma once

#include "data/panel.h"

/* The latest position that counts at an origin. */
Time timing_last_position(const Panel *panel, Time origin);

/* The latest bar that a position may take its price from. */
Time timing_last_bar(const Panel *panel, Time position);

/* How old a holding's forecast may be before it counts as none: longer than any market's holiday.
 */
Time timing_most_behind(const Fit *fit);
