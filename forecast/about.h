/* What a model says of itself: how it did, on which dates, and where it came from. */
#pragma once

#include "base/date.h"
#include "base/json.h"
#include "forecast/serving.h"

typedef struct About {
    Outcome outcome;   /* unknown until it is scored, like the next three */
    char verdict[256]; /* in words */
    Time data_through, test_from;
    json_t *ancestry;      /* of a warm start, the nearest first; or NULL */
    char cold_start[1024]; /* why a warm start was not possible; or "" */
} About;

json_t *about_to_json(const About *about);
bool about_from_json(About *about, const json_t *json);
