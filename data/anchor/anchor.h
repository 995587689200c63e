/* The anchor: the best simple model that we can fit, and what the network corrects. It is a ridge
 * regression, pooled over symbols, for each step: one for the center, unless the target is a price,
 * and one for the logarithm of the scale. docs/accuracy.md describes it. */
#pragma once

#include "data/anchor/walk.h"

enum { ANCHOR_REACH = 512 }; /* a bar's terms depend on the market this many bars back */
enum { LOCATION, SCALE };

#define LOG_SCALE_LIMIT 2.5

/* Fills the panel's factors and shifts, once its other inputs are there, and frees its candles. */
bool anchor_apply(Panel *panel, Error *error);

/* The same, with a plan that is made already. */
bool anchor_apply_terms(Panel *panel, const TermPlan *plan, Error *error);

/* The shared terms' weights, then the step's own, then the constant. */
static inline double *anchor_weights(const Regression *r, int h, int which) {
    return r->weights + (2 * (int64_t)h + which) * (r->terms + 1);
}
