/* The regression: the best that we can do without a network, and what the network corrects. For
 * each step, and pooled over symbols, with x the terms by name:
 *
 *     center = the recipe's guess + step unit * x w      by Huber's loss; not for a price
 *     scale  = the baseline's scale * exp(x v)           by the gamma loss
 *
 * docs/accuracy.md describes it. The weights that an origin gets depend on its date. A training
 * date has those that were fitted without its fold, so that the network learns from residuals like
 * those that it will meet. A later date has those that were learned from the outcomes before it. */
#pragma once

#include "forecast/members/member.h"
#include "forecast/members/regression/ridge.h"
#include "forecast/members/regression/terms.h"

enum { CENTER = RIDGE_HUBER, SCALE = RIDGE_GAMMA };

#define LOG_SCALE_LIMIT 2.5

/* Sets of weights, each [horizon, CENTER and SCALE, the terms and then a constant]. */
typedef struct Schedule {
    int64_t size; /* of one set */
    int count;
    Time *from; /* the first origin of each, rising; that of the first is TIME_MIN */
    float *weights;
} Schedule;

/* What it needs to go on learning: see learning.h. */
typedef struct Learner {
    Time through; /* it has learned from the origins whose horizons had ended by then */
    double share; /* of the origins, that it learns from */
    float *steps; /* [horizon, learner_step_size()]; NULL if it does not learn */
} Learner;

typedef struct Regression {
    Terms terms;
    Schedule schedule;
    Learner learner;
    int64_t windows; /* on the training dates */
    double familiar; /* the most turbulence that those held: see apply.c; or NaN */
} Regression;

static inline const Regression *regression_of(const Members *members) {
    return members->regression->state;
}

/* The first origin that it needs, to be brought up to this one. */
static inline Time regression_start(const MemberFit *self, Time origin) {
    const Learner *learner = &((const Regression *)self->state)->learner;
    return learner->steps ? MIN(origin, learner->through) : origin;
}

static inline bool regression_has_center(const Fit *fit) {
    return recipe_has(&fit->recipe, INGREDIENT_GUESS);
}

/* Where a step's weights for CENTER or SCALE lie in a set. */
static inline int64_t regression_place(const Regression *r, int h, int which) {
    return (2 * (int64_t)h + which) * (r->terms.count + 1);
}

static inline float *schedule_set(const Schedule *schedule, int index) {
    return schedule->weights + index * schedule->size;
}

/* Appends a set, which starts as a copy of the last one, or as zeros. */
float *schedule_add(Schedule *schedule, Time from);
int schedule_find(const Schedule *schedule, Time origin);
Schedule schedule_copy(const Schedule *schedule);
void schedule_free(Schedule *schedule);
