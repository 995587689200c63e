/* Running sums of squared returns, in whole grains that may wrap around. The sum between two bars
 * is therefore exact, wherever the reading began. */
#pragma once

#include "data/target/stretch.h"

/* Fills the panel's `squares` for the stretch. */
void squares_fill(const Stretch *stretch);

/* Annualised, over the `bars` returns that end with `row`. They must all be of its stretch. */
double squares_volatility(const Panel *panel, int64_t row, int bars);
