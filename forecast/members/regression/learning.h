/* The regression goes on learning after its training dates, by recursive least squares in blocks
 * (Ljung and Soderstrom, 1983). With G the sum of x x' over all that it has seen, and psi the
 * influence of each residual in a block:
 *
 *     G <- f G + sum x x'        w <- w + (G + penalty)^-1 (sum x psi - (1 - f) penalty w)
 *
 * where f forgets with a half-life of some years. An origin is learned from once its whole horizon
 * has come, and new weights serve the origins from that time on, so nothing looks ahead. Which
 * origins are taken, and where blocks end, depend on their times alone, so a forecast is the same
 * whatever else is asked for. */
#pragma once

#include "forecast/members/regression/design.h"

/* Floats for each step. */
int64_t learner_step_size(const Terms *terms);

/* Starts step `h` from the batch fits of its center and its scale. */
void learner_start(Learner *learner, const Terms *terms, int h, const Ridge *ridge,
                   const RidgeFit fits[RIDGE_LOSSES]);

/* The origins that it is still to learn from, as far as `until`. */
Origins learner_origins(const Learner *learner, const Panel *panel, Time until);

typedef struct Lesson {
    const Design *design;
    const Sample *sample; /* of those origins */
    Time period;          /* the least time from one set of weights to the next */
    bool to_the_end;      /* the last block may be shorter */
    Time judged_until;
} Lesson;

/* Appends new weights to the schedule. Returns what they saved of the mean loss of the weights that
 * it began with, on the horizons that ended before `judged_until`, as a share. */
double learner_learn(Learner *learner, Schedule *schedule, const Lesson *lesson);
