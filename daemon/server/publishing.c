#include "daemon/server/publishing.h"

#include <assert.h>
#include <stdio.h>

#include "base/macros.h"

#define FAILURES (BIT(PUBLISHING_SET_BACK) | BIT(PUBLISHING_FAILED))

static const struct Transition {
    PublishingState from;
    unsigned events;
    PublishingState to;
} transitions[] = {
    {PUBLISHING_IDLE, BIT(PUBLISHING_BEGUN), PUBLISHING_LOOKING},
    {PUBLISHING_LOOKING, BIT(PUBLISHING_LOOKED), PUBLISHING_QUEUED},
    {PUBLISHING_LOOKING, BIT(PUBLISHING_DROPPED), PUBLISHING_IDLE},
    {PUBLISHING_QUEUED, BIT(PUBLISHING_PLACED), PUBLISHING_FORECASTING},
    {PUBLISHING_QUEUED, BIT(PUBLISHING_DROPPED), PUBLISHING_IDLE},
    {PUBLISHING_FORECASTING, BIT(PUBLISHING_WRITTEN), PUBLISHING_STORING},
    {PUBLISHING_FORECASTING, BIT(PUBLISHING_DROPPED) | FAILURES, PUBLISHING_IDLE},
    {PUBLISHING_STORING, BIT(PUBLISHING_STORED) | BIT(PUBLISHING_DROPPED) | FAILURES,
     PUBLISHING_IDLE},
};

typedef enum Effect {
    RECOVER = BIT(0),     /* the fault is gone, the model is there, and no retry is needed */
    SETTLE = BIT(1),      /* ask for the scoring of former baskets */
    REPORT = BIT(2),      /* keep the message as the fault */
    RETRY_SERVE = BIT(3), /* after a wait */
    RETRY_PIN = BIT(4),
    LOSE_MODEL = BIT(5), /* and ask for the fall-back */
} Effect;

#define SERVING (BIT(PURPOSE_SERVE) | BIT(PURPOSE_TICK))

static const struct Rule {
    unsigned takes; /* the requests that an attempt stands for, besides its own */
    unsigned stored, set_back, failed; /* the effects of those events */
} rules[PURPOSE_COUNT] = {
    [PURPOSE_CANDIDATE] = {.stored = RECOVER | SETTLE,
                           .set_back = REPORT | RETRY_SERVE,
                           .failed = REPORT},
    [PURPOSE_PIN] = {.takes = SERVING | BIT(PURPOSE_FALL_BACK),
                     .stored = RECOVER | SETTLE,
                     .set_back = REPORT | RETRY_PIN,
                     .failed = REPORT | LOSE_MODEL},
    [PURPOSE_FALL_BACK] = {.stored = SETTLE, .set_back = RETRY_SERVE},
    [PURPOSE_SERVE] = {.takes = SERVING,
                       .stored = RECOVER | SETTLE,
                       .set_back = REPORT | RETRY_SERVE,
                       .failed = REPORT | LOSE_MODEL},
    [PURPOSE_SETTLE] = {.stored = SETTLE},
    [PURPOSE_TICK] = {.stored = RECOVER | SETTLE,
                      .set_back = REPORT | RETRY_SERVE,
                      .failed = REPORT | LOSE_MODEL},
};

/* No request is answered before it is taken, and none is forgotten. */
static bool is_consistent(const Publishing *p) {
    bool is_wanted = p->wanted & BIT(PURPOSE_SERVE);
    return p->answered <= p->taken && is_wanted == (p->taken < p->requested) &&
           (p->state != PUBLISHING_IDLE || p->answered == p->taken);
}

int64_t publishing_ask(Publishing *p, Purpose purpose) {
    p->wanted |= BIT(purpose);
    if (rules[purpose].takes & BIT(PURPOSE_SERVE)) {
        p->wanted |= BIT(PURPOSE_SERVE);
        p->requested++;
    }
    assert(is_consistent(p));
    return p->requested;
}

void publishing_withdraw(Publishing *p, Purpose purpose) {
    assert(purpose != PURPOSE_SERVE);
    if (p->retried & BIT(purpose)) {
        p->retried = (p->retried & ~BIT(purpose)) | BIT(PURPOSE_SERVE);
    }
    p->wanted &= ~BIT(purpose);
}

void publishing_retry(Publishing *p) {
    for (Purpose purpose = 0; purpose < PURPOSE_COUNT; purpose++) {
        if (p->retried & BIT(purpose)) {
            publishing_ask(p, purpose);
        }
    }
    p->retried = 0;
}

static const struct Transition *find_transition(const Publishing *p, PublishingEvent event) {
    for (const struct Transition *t = transitions; t < transitions + COUNT_OF(transitions); t++) {
        if (t->from == p->state && t->events & BIT(event)) {
            return t;
        }
    }
    return NULL;
}

bool publishing_can_move(const Publishing *p, PublishingEvent event) {
    return find_transition(p, event) && (event != PUBLISHING_BEGUN || p->wanted);
}

static void take_most_urgent(Publishing *p) {
    p->purpose = 0;
    while (!(p->wanted & BIT(p->purpose))) {
        p->purpose++;
    }
    p->wanted &= ~(BIT(p->purpose) | rules[p->purpose].takes);
    if (!(p->wanted & BIT(PURPOSE_SERVE))) {
        p->taken = p->requested;
    }
}

static void apply(Publishing *p, unsigned effects, const char *why) {
    if (effects & RECOVER) {
        *p->fault = '\0';
        p->lost_model = false;
        p->retried = 0;
        p->retries = 0;
    }
    if (effects & SETTLE) {
        publishing_ask(p, PURPOSE_SETTLE);
    }
    if (effects & REPORT) {
        snprintf(p->fault, sizeof p->fault, "%s", why);
    }
    if (effects & (RETRY_SERVE | RETRY_PIN)) {
        p->retried |= BIT(effects & RETRY_PIN ? PURPOSE_PIN : PURPOSE_SERVE);
        p->retries++;
    }
    if (effects & LOSE_MODEL) {
        p->lost_model = true;
        publishing_ask(p, PURPOSE_FALL_BACK);
    }
}

void publishing_move(Publishing *p, PublishingEvent event, const char *why) {
    assert(publishing_can_move(p, event));
    p->state = find_transition(p, event)->to;
    if (p->state == PUBLISHING_IDLE) {
        p->answered = p->taken;
    }
    if (event == PUBLISHING_BEGUN) {
        take_most_urgent(p);
    } else if (event == PUBLISHING_STORED) {
        apply(p, rules[p->purpose].stored, why);
    } else if (event == PUBLISHING_SET_BACK) {
        apply(p, rules[p->purpose].set_back, why);
    } else if (event == PUBLISHING_FAILED) {
        apply(p, rules[p->purpose].failed, why);
    }
    if (BIT(event) & FAILURES) {
        p->failures++;
    }
    assert(is_consistent(p));
}

bool publishing_is_pending(const Publishing *p) {
    bool is_in_hand = p->state != PUBLISHING_IDLE && p->purpose != PURPOSE_TICK;
    return is_in_hand || p->wanted & ~BIT(PURPOSE_TICK);
}
