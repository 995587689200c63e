#include "forecast/serving.h"

#include "base/macros.h"
#include "config/settings.h"

static const char *const outcome_names[] = {"unknown", "better", "same", "worse", NULL};

const char *outcome_name(Outcome outcome) {
    return outcome_names[outcome];
}

Outcome outcome_named(const char *name) {
    int found = settings_choose(outcome_names, name);
    return found < 0 ? OUTCOME_UNKNOWN : (Outcome)found;
}

Decision serving_decide(const Standing *standing, int64_t candidate, Outcome outcome) {
    if (standing->pinned) {
        return DECISION_KEEP_PINNED;
    }
    if (candidate < serving_model(standing)) {
        return DECISION_KEEP_NEWER;
    }
    return outcome == OUTCOME_WORSE ? DECISION_FALL_BACK : DECISION_PROMOTE;
}

static void make_current(Standing *standing, int64_t model) {
    if (model != standing->current) {
        standing->previous = standing->current;
    }
    standing->current = model;
    standing->baseline = 0;
}

void serving_apply(Standing *standing, int64_t candidate, Decision decision) {
    if (decision == DECISION_PROMOTE) {
        make_current(standing, candidate);
    } else if (decision == DECISION_FALL_BACK) {
        standing->baseline = candidate;
    }
}

void serving_pin(Standing *standing, int64_t model) {
    make_current(standing, model);
    standing->pinned = true;
}
