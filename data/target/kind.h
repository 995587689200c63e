/* What a kind of target is. Callers ask the row, and never which row it is.
 *
 * A bar's level is encode(its number, 1). An outcome is a later level, less the origin's if the
 * kind is relative; forecasts are made and scored as outcomes, and published through decode(). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SPLIT_SIZED 0.336 /* a log return; that of 3 for 2 is 0.405 */

typedef struct Baseline Baseline;
typedef struct Panel Panel;

typedef struct TargetKind {
    const Baseline *baseline;   /* for a new model; a stored one names its own */
    const char *default_column; /* NULL for Parkinson's deviation, from high and low */
    double (*encode)(double value, double origin_value); /* NaN if the value has no outcome */
    double (*decode)(double outcome, double origin_value);

    /* Optional: an outcome that is made from all of the bars up to the step. */
    double (*outcome)(const Panel *panel, int64_t origin, int step);

    bool prices;        /* levels are log prices, so that their changes are returns */
    bool relative;      /* outcomes are returns, which can be traded on */
    bool own_unit;      /* levels of different symbols cannot be compared, or pooled */
    bool may_rest;      /* a value that does not change is no sign of a frozen feed */
    double split_sized; /* a change of level that may be an unadjusted split; or 0 */
} TargetKind;
