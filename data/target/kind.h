/* What a kind of target is: how it is encoded, and the recipe that a new model of it starts from.
 *
 * A bar's level is encode(its number, 1). An outcome is a later level, less the origin's if the
 * kind is relative; forecasts are made and scored as outcomes, and published through decode(). */
#pragma once

#include "data/recipe.h"
#include "data/screen/changes.h"

typedef struct TargetKind {
    const char *default_column; /* NULL for Parkinson's deviation, from high and low */
    double (*encode)(double value, double origin_value); /* NaN if the value has no outcome */
    double (*decode)(double outcome, double origin_value);

    /* For an outcome that is made from all of the bars up to the step: what they need worked out
     * once they are screened; that outcome; and the same over the bars up to an origin, decoded. */
    void (*prepare)(Panel *panel);
    double (*outcome)(const Panel *panel, int64_t origin, int step);
    double (*trailing)(const Panel *panel, int64_t origin, int bars);

    bool prices;        /* levels are log prices, so that their changes are returns */
    bool relative;      /* outcomes are returns, which can be traded on */
    bool own_unit;      /* levels of different symbols cannot be compared, or pooled */
    bool drifts;        /* what drives it shifts from year to year, as for rates or power */
    bool zero_is_quiet; /* a zero is a very small value, and not a missing one */
    bool is_volatility; /* it is scored by QLIKE too, and a bar with next to none is a halt */
    ScreenRules screen;

    /* The names of a new model's columns, and of its baseline among the forecasters. */
    const char *ingredients[INGREDIENT_COUNT];
    const char *intraday[INGREDIENT_COUNT]; /* where they differ for intraday bars */
    bool season_scales;
    const char *baseline;

    /* The network's inputs from the target and the regression, parted by spaces. */
    const char *inputs;

    /* Without target.anchor: the forecaster whose frame the network works in, and its `target`. */
    const char *unanchored, *unanchored_move;
} TargetKind;

/* For the kinds that are modelled in logarithms. */
double target_log_encode(double value, double origin_value);
double target_log_decode(double level, double origin_value);
