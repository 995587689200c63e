/* data.baskets: each becomes a symbol that starts at 100, and whose return at each bar is the sum
 * of its members' times their weights. It has a bar only where every member has one, so it is never
 * reweighted. */
#pragma once

#include "data/read/bars.h"

/* Afterwards members that the job does not itself choose have no bars. */
bool baskets_add(Bars *bars, const Job *job, Error *error);
