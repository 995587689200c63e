/* Screening for bad ticks, with no look ahead. A jump is held back for one bar. If the next bar
 * undoes it, only the move across both counts; if not, it counts from then on, but only as an
 * unusual move, so that no band stays wide for long after a split or a change of units. */
#pragma once

#include <stdint.h>

/* In usual changes. A move is a jump if it is absurd; or unusual, and of a split's size. */
#define TICK_UNUSUAL 8
#define TICK_ABSURD 40

typedef enum TickMark { TICK_PLAIN, TICK_HELD_BACK, TICK_REVERTS } TickMark;

/* Edits a series of changes, and marks each. A result depends on 256 changes before it, and any
 * that are missing. `scratch` has room for 3 * count. */
void ticks_screen(double *changes, uint8_t *marks, int64_t count, double split_sized,
                  double *scratch);
