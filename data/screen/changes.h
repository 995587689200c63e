/* Screening a series of changes for bad ticks and frozen feeds, with no look ahead.
 *
 * A jump is held back for one bar. If the next bar undoes it, only the move across both counts. If
 * not, it counts from then on, but as no more than JUMP_CAP usual changes, so that no band stays
 * wide for long after a split or a change of units. A later jump that undoes it ends a run of bad
 * bars, and does not count at all. The usual change is found from what was counted, so the screen
 * learns nothing from what it rejects.
 *
 * Changes of zero that go on for longer than the series' own habit makes plausible are a frozen
 * feed. They do not count, and after a long freeze the series restarts, as after a gap. */
#pragma once

#include <stdbool.h>

#include "data/marks.h"

#define SPLIT_SIZED 0.336 /* a log return; that of 3 for 2 is 0.405 */

enum { SCREEN_HISTORY = 512 }; /* the bars before a bar that its marks depend on */

typedef struct ScreenRules {
    double
        split_sized; /* a change that may be an unadjusted split; or 0 if there is no such size */
    bool may_rest;   /* changes of zero are no sign of a frozen feed */
} ScreenRules;

/* Edits the changes, of which NaN is a missing one, and adds to their marks. Those come with
 * MARK_RESTART and MARK_VOUCHED set as need be. */
void screen_changes(float *changes, BarMarks *marks, int64_t count, ScreenRules rules);
