/* All that is learned from the data besides the network's weights: which inputs there are, their
 * scalers and vocabularies, the baseline and the regression. It is fitted on training dates only.
 * Start from {0}.
 */
#pragma once

#include "data/baseline/baseline.h"
#include "data/calendar.h"
#include "data/inputs/family.h"
#include "data/rhythm.h"

typedef struct Scaler {
    double mean, deviation; /* a deviation of 0 has not been fitted yet */
} Scaler;

/* The next variance is omega + (alpha + gamma * [the return fell]) * return^2 + beta * the last. */
typedef struct Garch {
    double omega, alpha, gamma, beta; /* all zero if it was not fitted */
} Garch;

typedef enum Tail { TAIL_REGRESSION, TAIL_BASELINE, TAIL_GARCH, TAIL_COUNT } Tail;

/* The pooled regression: see data/anchor/anchor.h. A model of format 1 has none. */
typedef struct Regression {
    int terms;
    int64_t windows; /* on the training dates */
    int returns;     /* the feature that holds the price's returns, if nothing else does; or -1 */
    double *weights; /* [horizon, location and scale, terms and a constant] */
    double *quantiles, *garch_quantiles; /* [horizon, quantiles] of the standardised outcome */
    double *tails; /* [Tail, horizon, quantiles]: see data/baseline/residuals.h */
} Regression;

typedef struct SymbolFit {
    Time gap_limit;
    Scaler level;               /* of the target's level: its logarithm, unless it is a value */
    double change;              /* the root mean square of a bar's change in level */
    double profile[SLOT_COUNT]; /* by time of day: added to the level, or for a price a log scale */
    double *coefficients;       /* [horizon, the baseline's] */
    Scaler *scalers;            /* [features] */
    Garch garch;
    bool never_negative;
} SymbolFit;

struct Fit {
    const Baseline *baseline;
    Time interval;
    bool dates_only;
    bool screened; /* bad ticks are kept out of running figures, as they were not in format 1 */
    Rhythm rhythm;
    double memory; /* of the baseline's spread, if it chooses one */
    Regression regression;
    Time *holidays; /* see data/holidays.h */
    int64_t holiday_count;
    int horizon, quantile_count;
    Feature *features; /* the static, then the observed, then the known */
    int feature_count;
    int64_t feature_capacity;
    Names symbols; /* those that were trained on */
    SymbolFit *by_symbol;
    int64_t symbol_capacity;
    SymbolFit pooled; /* for any other symbol */
    /* [horizon, quantiles] of the standardised outcome, around the baseline and the last value */
    double *baseline_quantiles, *naive_quantiles;
};

/* Appends a feature, which starts as zeros. Earlier results may have moved. */
Feature *fit_add_feature(Fit *fit, Error *error);

/* Once the features are settled. */
bool fit_allocate(Fit *fit, int horizon, int quantile_count, Error *error);

/* The symbol's fit, which is added if it is new. Earlier results may have moved. */
SymbolFit *fit_add_symbol(Fit *fit, const char *symbol, Error *error);

int fit_count_role(const Fit *fit, Role role);

bool fit_has(const Fit *fit, const InputFamily *family);

bool fit_has_whole_bar(const Fit *fit); /* a part of the group `bar` */

/* Whether a symbol's forecast depends on the other symbols. */
bool fit_is_across(const Fit *fit);

/* Rows of the feature's embedding, or 0 for a real. */
int32_t fit_categories(const Fit *fit, const Feature *feature);

/* The name to show: "volume", "log_diff(volume)". */
typedef struct FeatureLabel {
    char text[288];
} FeatureLabel;
FeatureLabel feature_label(const Feature *feature);

/* Whether the two have the same features, whatever their scalers and vocabularies. */
bool fit_same_features(const Fit *fit, const Fit *other);

/* Leaves `*fit` empty. */
Fit fit_take(Fit *fit);

void fit_free(Fit *fit);
