/* data.baskets: each becomes a symbol that starts at 100, and whose return at each bar is the sum
 * of its members' times their weights. It has a bar only where every member has one, so it is never
 * reweighted. Its value follows what its members really did; its running figures follow their
 * screened returns, and it takes their marks. */
#pragma once

#include "config/job.h"
#include "data/read/bars.h"

/* Afterwards members that the job does not itself choose have no bars. A basket with a member that
 * has no bars is an error, unless they are read `in_the_past`, before it may have been listed. */
bool baskets_add(Bars *bars, const Job *job, bool in_the_past, Error *error);

/* A hash of the basket's weights; 0 if the job has no basket of that name. */
uint64_t baskets_fingerprint(const Job *job, const char *name);

/* The gain of a portfolio, from each holding's size and its return as a fraction. */
static inline double portfolio_return(const double *weights, const double *returns, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += weights[i] * returns[i];
    }
    return sum;
}
