/* The market's means of columns, gathered from every training symbol. */
#pragma once

#include "data/columns/sweep.h"

/* Finds the means of those of `terms` that are "market.", and what "*link" needs, for the bars that
 * `reader` will visit. With `bounded` each symbol counts as the regression takes it, and otherwise
 * only where it is known, for which there may be only one term. */
void gather_market(Market *market, const Sweep *reader, const Term *terms, int count, bool bounded);
