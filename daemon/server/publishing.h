/* Where a job's publishing stands, and all of its rules. It makes one attempt at a time, for the
 * most urgent purpose that has been asked for. A request that comes during an attempt is
 * remembered, and served once after it. publisher.c does the work that the states name. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum PublishingState {
    PUBLISHING_IDLE,
    PUBLISHING_LOOKING,     /* at whether the market's database has changed */
    PUBLISHING_QUEUED,      /* for a place among the helpers */
    PUBLISHING_FORECASTING, /* the worker runs */
    PUBLISHING_STORING,     /* its file is going into tftd.db */
    PUBLISHING_STATE_COUNT
} PublishingState;

typedef enum PublishingEvent {
    PUBLISHING_BEGUN,
    PUBLISHING_LOOKED,
    PUBLISHING_PLACED,
    PUBLISHING_WRITTEN,
    /* These end an attempt. */
    PUBLISHING_DROPPED, /* there is no model, nothing is new, bars are still coming, or tftd stops
                         */
    PUBLISHING_STORED,
    PUBLISHING_SET_BACK, /* by a failure or a refusal that may pass */
    PUBLISHING_FAILED,
    PUBLISHING_EVENT_COUNT
} PublishingEvent;

/* The most urgent first. */
typedef enum Purpose {
    PURPOSE_CANDIDATE, /* from the active run's model, which is decided on afterwards */
    PURPOSE_PIN,       /* from the model that was just pinned, whatever it has lost */
    PURPOSE_FALL_BACK, /* from the previous model, as the served one failed */
    PURPOSE_SERVE,     /* from the served model */
    PURPOSE_SETTLE,    /* only to score the forecasts of baskets that had other weights */
    PURPOSE_TICK,      /* from the served model, if anything is new */
    PURPOSE_COUNT
} Purpose;

typedef struct Publishing {
    PublishingState state;
    Purpose purpose;  /* of the attempt in hand */
    unsigned wanted;  /* a bit for each purpose that is waiting */
    unsigned retried; /* and for each that is to be asked for again after a wait */
    int retries;      /* in a row */
    bool lost_model;  /* the served model is missing, or cannot publish */
    char fault[1024]; /* why the served model's, or a candidate's, last attempt failed; or "" */
    int64_t failures; /* since the daemon started */

    /* Requests to serve are numbered. An attempt takes those that came before it began. */
    int64_t requested, taken, answered;
} Publishing;

/* Returns a number that `answered` reaches once an attempt for this request has ended, if the
 * purpose is to pin or to serve. */
int64_t publishing_ask(Publishing *publishing, Purpose purpose);

/* A request that has not begun. */
void publishing_withdraw(Publishing *publishing, Purpose purpose);

/* Asks again for what was set back. */
void publishing_retry(Publishing *publishing);

bool publishing_can_move(const Publishing *publishing, PublishingEvent event);

/* The event must be able to happen. `why` is the message of a failure, and otherwise NULL. */
void publishing_move(Publishing *publishing, PublishingEvent event, const char *why);

/* Whether anything but a tick is in hand, or waiting. */
bool publishing_is_pending(const Publishing *publishing);
