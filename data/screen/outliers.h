/* Screening ranges and volumes, with no look ahead. Each is judged against the recent ones that
 * were accepted, and becomes NaN if it is rejected. A series that has only been rejected for
 * a long while has changed for good, and is accepted again. */
#pragma once

#include <stdint.h>

/* A range is rejected if the part of it that no move of the close accounts for is absurd.
 * Ranges and moves are logarithms; `moves` may be NULL. */
void screen_ranges(float *ranges, const float *moves, int64_t count);

/* A log volume is rejected if it is far from the usual, and the bar's range is not, that way. */
void screen_volumes(float *volumes, const float *ranges, int64_t count);
