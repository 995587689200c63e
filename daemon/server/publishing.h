/* Where a job's publishing stands. At most one worker runs for a job. A request that comes while
 * one runs is remembered, and served once after it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum PublishingState {
    PUBLISHING_IDLE,
    PUBLISHING_WANTED,      /* waiting for a place among the helpers */
    PUBLISHING_BUSY,        /* the worker runs, or its file is being stored */
    PUBLISHING_BUSY_WANTED, /* and another is to follow */
    PUBLISHING_STATE_COUNT
} PublishingState;

typedef enum PublishingEvent {
    PUBLISHING_ASK,
    PUBLISHING_DROP, /* there is nothing to publish from */
    PUBLISHING_START,
    PUBLISHING_END,
    PUBLISHING_EVENT_COUNT
} PublishingEvent;

/* Whose model the worker publishes from. */
typedef enum Purpose {
    PURPOSE_SERVE,     /* the one that is served */
    PURPOSE_CANDIDATE, /* the active run's, which is decided on afterwards */
    PURPOSE_FALL_BACK, /* the previous one, as the served one failed */
} Purpose;

typedef struct Publishing {
    PublishingState state;
    Purpose purpose; /* this and the next three are of a busy state */
    int64_t model;
    bool baseline_only;
    struct Child *worker;
    bool asked;            /* by a pin, so the next is stored whatever it has lost */
    bool overrules;        /* the one in hand is that one */
    int retries;           /* after failures that may pass */
    double retry_at;       /* by the monotonic clock; or 0 */
    int64_t ended, failed; /* since the daemon started */
    char fault[1024];      /* of the last that was not a fall-back; or "" */
} Publishing;

/* The state after the event; PUBLISHING_STATE_COUNT if it cannot happen there. */
PublishingState publishing_next(PublishingState state, PublishingEvent event);

/* The event must be able to happen. */
void publishing_move(Publishing *publishing, PublishingEvent event);

static inline bool publishing_is_busy(PublishingState state) {
    return state == PUBLISHING_BUSY || state == PUBLISHING_BUSY_WANTED;
}
