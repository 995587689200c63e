#include "daemon/server/publishing.h"

#include <assert.h>

#include "base/macros.h"

static const struct Transition {
    PublishingState from;
    PublishingEvent event;
    PublishingState to;
} transitions[] = {
    {PUBLISHING_IDLE, PUBLISHING_ASK, PUBLISHING_WANTED},
    {PUBLISHING_IDLE, PUBLISHING_START, PUBLISHING_BUSY},
    {PUBLISHING_WANTED, PUBLISHING_ASK, PUBLISHING_WANTED},
    {PUBLISHING_WANTED, PUBLISHING_DROP, PUBLISHING_IDLE},
    {PUBLISHING_WANTED, PUBLISHING_START, PUBLISHING_BUSY},
    {PUBLISHING_BUSY, PUBLISHING_ASK, PUBLISHING_BUSY_WANTED},
    {PUBLISHING_BUSY, PUBLISHING_END, PUBLISHING_IDLE},
    {PUBLISHING_BUSY_WANTED, PUBLISHING_ASK, PUBLISHING_BUSY_WANTED},
    {PUBLISHING_BUSY_WANTED, PUBLISHING_END, PUBLISHING_WANTED},
};

PublishingState publishing_next(PublishingState state, PublishingEvent event) {
    for (int i = 0; i < COUNT_OF(transitions); i++) {
        if (transitions[i].from == state && transitions[i].event == event) {
            return transitions[i].to;
        }
    }
    return PUBLISHING_STATE_COUNT;
}

void publishing_move(Publishing *publishing, PublishingEvent event) {
    publishing->state = publishing_next(publishing->state, event);
    assert(publishing->state != PUBLISHING_STATE_COUNT);
}
