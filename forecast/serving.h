/* What is served after a training: the one policy of tftd and of a backtest. Models are numbered
 * from 1 in the order that they were begun, and 0 is none. */
#pragma once

#include "base/date.h"

/* How a model did against its baseline on its test dates. */
typedef enum Outcome { OUTCOME_UNKNOWN, OUTCOME_BETTER, OUTCOME_SAME, OUTCOME_WORSE } Outcome;

extern const char *const outcome_names[]; /* ends with NULL */

const char *outcome_name(Outcome outcome);
Outcome outcome_named(const char *name); /* which may be NULL */

typedef struct Standing {
    int64_t current, previous;
    int64_t baseline; /* the model whose baseline is served in place of `current` */
    int64_t pinned;   /* whether `current` was chosen by hand, and stays */
} Standing;

typedef enum Decision {
    DECISION_PROMOTE,
    DECISION_FALL_BACK, /* to the candidate's baseline */
    DECISION_KEEP_PINNED,
    DECISION_KEEP_NEWER,
    DECISION_KEEP_SOUND, /* the candidate failed, and the current model is recent */
    DECISION_UNSCORED,
} Decision;

typedef struct Candidate {
    int64_t model;
    Outcome outcome;
    Time interval; /* of its bars */
    Time lead; /* of its data over the current model's; TIME_MAX if that forecasts something else */
} Candidate;

static inline bool serving_is_sound(Outcome outcome) {
    return outcome == OUTCOME_BETTER || outcome == OUTCOME_SAME;
}

Decision serving_decide(const Standing *standing, const Candidate *candidate);
void serving_apply(Standing *standing, int64_t candidate, Decision decision);
void serving_pin(Standing *standing, int64_t model);

/* Whether the decision has the candidate's file serve, as its network or as its baseline. */
static inline bool decision_takes_candidate(Decision decision) {
    return decision == DECISION_PROMOTE || decision == DECISION_FALL_BACK;
}

/* The model whose file forecasts come from. */
static inline int64_t serving_model(const Standing *standing) {
    return standing->baseline ? standing->baseline : standing->current;
}
