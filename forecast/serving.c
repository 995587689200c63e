#include "forecast/serving.h"

#include "base/macros.h"
#include "config/settings.h"

#define RECENT_SPAN (30 * DAY)
#define RECENT_BARS 3

const char *const outcome_names[] = {"unknown", "better", "same", "worse", NULL};

const char *outcome_name(Outcome outcome) {
    return outcome_names[outcome];
}

Outcome outcome_named(const char *name) {
    int found = settings_choose(outcome_names, name);
    return found < 0 ? OUTCOME_UNKNOWN : (Outcome)found;
}

static bool is_recent(const Candidate *candidate) {
    return candidate->lead <= MAX(RECENT_SPAN, RECENT_BARS * candidate->interval);
}

Decision serving_decide(const Standing *standing, const Candidate *candidate) {
    if (standing->pinned) {
        return DECISION_KEEP_PINNED;
    }
    if (candidate->model < serving_model(standing)) {
        return DECISION_KEEP_NEWER;
    }
    if (candidate->outcome == OUTCOME_UNKNOWN) {
        return DECISION_UNSCORED;
    }
    if (serving_is_sound(candidate->outcome)) {
        return DECISION_PROMOTE;
    }
    return standing->current && !standing->baseline && is_recent(candidate) ? DECISION_KEEP_SOUND
                                                                            : DECISION_FALL_BACK;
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
