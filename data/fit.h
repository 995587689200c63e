/* What is learned from the data before any forecaster: the recipe, the inputs with their scalers
 * and vocabularies, and each symbol's habits. All but the calendar is fitted on the training dates
 * alone. Start from {0}. */
#pragma once

#include "base/names.h"
#include "data/calendar.h"
#include "data/inputs/family.h"
#include "data/recipe.h"
#include "data/rhythm.h"

enum { MAX_EVENTS = 16 };

typedef struct Scaler {
    double mean, deviation; /* a deviation of 0 has not been fitted yet */
} Scaler;

/* Whether the market leads a symbol: see data/lead.h. */
typedef enum MarketLag { MARKET_UNTESTED, MARKET_SAME_BAR, MARKET_LAGGED } MarketLag;

typedef struct SymbolFit {
    Time first_bar; /* it had one by then */
    Time gap_limit;
    Rhythm rhythm;
    bool keeps_utc;    /* its bars ignore the changes of the job's clocks */
    Holidays holidays; /* beyond the market's */
    MarketLag market_lag;
    uint64_t basket; /* see baskets_fingerprint() */

    Scaler level;  /* of the target's level: its logarithm, unless it is a value */
    double change; /* the root mean square of a bar's change in level */
    double window; /* the median of the column window_deviation; or 0 */
    bool never_negative;
    double profile[SLOT_COUNT]; /* the season of each time of day: see data/seasons.h */
    Scaler *scalers;            /* [features] */
} SymbolFit;

/* A rare value of a known input, such as the day of an announcement. */
typedef struct Event {
    int input;
    float value; /* as the panel has it: 1 for a flag, or a category's number */
    double effects[SLOT_COUNT];
} Event;

struct Fit {
    Recipe recipe;
    Time interval;
    bool dates_only;
    bool trains_on_every_bar; /* the job's origins were too few to learn from */
    double unchanged_share;   /* of a usual symbol's changes; NaN if any share will do */
    Holidays holidays;

    Feature *features; /* the static, then the observed, then the known */
    int feature_count;
    Event events[MAX_EVENTS];
    int event_count;

    Names symbols; /* those that were trained on */
    SymbolFit *by_symbol;
    SymbolFit pooled; /* for any other symbol */
    Names vetted;     /* of the others, those that the report scored on a long history */
};

/* Appends a feature, which starts as zeros. Earlier results may have moved. */
Feature *fit_add_feature(Fit *fit);

/* Once the features are settled. */
void fit_allocate(Fit *fit);

/* The symbol's fit, which is added if it is new. Earlier results may have moved. */
SymbolFit *fit_add_symbol(Fit *fit, const char *symbol);

int fit_count_role(const Fit *fit, Role role);
bool fit_has_input(const Fit *fit, const char *family);
bool fit_has_candles(const Fit *fit);

/* Whether a symbol's forecast depends on the other symbols. */
bool fit_has_market(const Fit *fit);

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
