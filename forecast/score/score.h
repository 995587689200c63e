/* Forecasts against what happened, beside their rivals'. docs/accuracy.md defines every figure. */
#pragma once

#include "forecast/forecaster.h"
#include "forecast/score/loss.h"

typedef enum Rival {
    RIVAL_MODEL,
    RIVAL_BASELINE,
    RIVAL_NAIVE,
    RIVAL_REGRESSION,
    RIVAL_GARCH,
    RIVAL_COUNT
} Rival;

/* Sums over outcomes and quantiles. */
typedef struct Tally {
    double count, size;       /* size is of the outcomes' absolute values */
    double loss[RIVAL_COUNT]; /* pinball; NaN for a rival that is not there */
    double breaches;          /* outcomes below the model's quantile */
    double inside;            /* outcomes between its outer quantiles, once for each quantile */
} Tally;

/* A date is a bar's length of time: symbols that are stamped at other hours still share it. */
typedef struct DateTally {
    Tally tally;
    double outcomes, first_outcomes;    /* of all steps, and of the first */
    double trades, profit[RIVAL_NAIVE]; /* the naive forecast takes no side */
    double hour;                        /* local, of the first step */
} DateTally;

typedef struct Score {
    const Job *job;
    const char *baseline; /* its name */
    bool intraday;
    bool as_served; /* the baseline's forecasts count too, and a frozen feed's */
    Time until;     /* outcomes from this time on are not scored */
    Time *dates;    /* where each starts */
    int64_t date_count, windows;
    bool is_volatility;
    double qlike[RIVAL_COUNT]; /* summed over the outcomes of a volatility, at the median */
    Tally *cells;              /* [horizon, quantiles] */
    DateTally *by_date;
    float *breaches; /* [dates, all steps or the first, quantiles] */
    Names symbols;
    struct SymbolTally {
        Tally tally;
        double position[RIVAL_NAIVE];
    } * by_symbol;
    int64_t symbol_capacity;
} Score;

/* For origins of the panel's dates from `from` up to `until`; later panels may bring forecasts too.
 * It borrows the panel's job. Free it whether or not this succeeds. */
bool score_create(Score *score, const Panel *panel, Time from, Time until, Error *error);
void score_free(Score *score);

/* A ForecastSink. Each symbol's origins come in order of time; those of other dates are ignored. */
bool score_add(void *score, const Forecast *forecast, Error *error);

/* Sums the ranks' scores, as far as score_loss() and score_sharpe() need. */
bool score_combine(Score *score, Ranks *ranks, Error *error);

void tally_add(Tally *sum, const Tally *one);

/* Over one step and one quantile, either of which may be ALL. */
enum { ALL = -1 };
Tally score_sum(const Score *score, int step, int quantile);

/* The mean pinball loss. */
double score_loss(const Score *score, Rival rival);

/* Of the trading rule on the model's or the baseline's forecasts, for a price; else NaN. */
bool score_sharpe(double *sharpe, const Score *score, Rival rival, Error *error);

/* What a level is divided by to be scored: a value's deviation, and otherwise 1. */
double score_unit(const Panel *panel, const PanelSymbol *symbol, int64_t row);
