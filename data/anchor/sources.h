/* The series that the regression's terms are made from, over a run of one symbol's bars with no
 * restart. Every kind of target gives the same few, so that one list of terms serves them all. */
#pragma once

#include "data/whole_bar.h"

typedef struct Sources {
    const Panel *panel;
    const PanelSymbol *symbol;
    int64_t first, count; /* rows of the panel */
    bool has_bar;
    WholeBar bar;

    double *held;       /* the target's level, less its profile */
    double *volatility; /* the logarithm of each bar's own */
    double *base;       /* its recent mean */
    double *move;       /* the price's return, or a value's change; NaN if there is none */
    double *shock;      /* that over its usual size */
    double *size;       /* the logarithm of that usual size */
    double *scratch;    /* 2 * room */
} Sources;

bool sources_create(Sources *sources, const Panel *panel, int64_t room, Error *error);
void sources_free(Sources *sources);

void sources_read(Sources *sources, const PanelSymbol *symbol, int64_t first, int64_t count);

/* An observed input's values, as the network has them. */
void sources_input(double *out, const Sources *sources, int feature);

/* out = the mean of x with that half-life; it may be x. */
void sources_decay(double *out, const Sources *sources, const double *x, double half_life);

/* Whether the target's level is itself the logarithm of a volatility. */
static inline bool kind_is_volatility(const TargetKind *kind) {
    return !kind->prices && !kind->own_unit;
}
