/* Forecasts against what happened, beside their rivals'. docs/accuracy.md defines every figure. */
#pragma once

#include <glib.h>

#include "forecast/forecast.h"
#include "ops/ranks.h"

/* Contestants are the members, by their place in the table, and then the model. */
enum { THE_MODEL = MEMBER_COUNT, CONTESTANTS };

enum { TIMES_OF_DAY = 96 }; /* quarters of an hour */

/* Sums over outcomes and quantiles. */
typedef struct Tally {
    double count, size;       /* size is of the outcomes' absolute values */
    double loss[CONTESTANTS]; /* pinball */
    double breaches;          /* outcomes below the model's quantile */
    double inside;            /* outcomes between its outer quantiles, once for each quantile */
} Tally;

enum { TRADES_OF_MODEL, TRADES_OF_BASELINE, TRADERS };

/* A date is a bar's length of time: symbols that are stamped at other hours still share it. */
typedef struct DateTally {
    Tally tally;
    double outcomes, first_outcomes; /* of all steps, and of the first */
    double trades, profit[TRADERS];
    double hour; /* local, of the first step */
} DateTally;

typedef struct SymbolTally {
    Tally tally;
    double position[TRADERS];
} SymbolTally;

/* The outcomes on which a known input has a rare value. */
typedef struct FlagTally {
    char *input, *value;
    Tally tally;
} FlagTally;

typedef struct Score {
    const Job *job;
    const char *names[MEMBER_COUNT]; /* of the rivals that it has met; or NULL */
    int baseline;                    /* which of them that is */
    bool intraday;
    bool as_served; /* the baseline's forecasts count too, and a frozen feed's */
    bool is_brief;  /* it leaves out what only a report shows */
    Time until;     /* outcomes from this time on are not scored */
    Time *dates;    /* where each starts */
    int64_t date_count, windows;
    double variance_power;      /* that makes a variance of the target; 0 if it is no volatility */
    double qlike[CONTESTANTS];  /* summed over outcomes, at the median */
    double errors[CONTESTANTS]; /* the same, of absolute errors in the target's own unit */
    Tally *cells;               /* [horizon, quantiles] */
    DateTally *by_date;
    float *breaches; /* [dates, all steps or the first, quantiles] */
    Tally *by_time;  /* [TIMES_OF_DAY], of the outcome */
    Names symbols;
    GArray *by_symbol; /* of SymbolTally */
    GArray *by_flag;   /* of FlagTally */
} Score;

/* For origins of the panel's dates from `from` up to `until`; later panels may bring forecasts too.
 * It borrows the panel's job. */
Score score_create(const Panel *panel, Time from, Time until);
void score_free(Score *score);

/* Takes the names of a model's rivals, as the first forecast would bring them. */
void score_meet(Score *score, const Members *members);

/* A ForecastSink. Each symbol's origins come in order of time; those of other dates are ignored. */
bool score_add(void *score, const Forecast *forecast, Error *error);

/* Sums the ranks' scores, as far as score_loss() and score_sharpe() need. */
bool score_combine(Score *score, Ranks *ranks, Error *error);

void tally_add(Tally *sum, const Tally *one);

/* Over one step and one quantile, either of which may be ALL. */
enum { ALL = -1 };
Tally score_sum(const Score *score, int step, int quantile);

/* The mean pinball loss; NaN for a rival that is not there. */
double score_loss(const Score *score, int contestant);

/* Of the trading rule on the model's or the baseline's forecasts, for a price; else NaN. */
double score_sharpe(const Score *score, int trader);

/* What a level is divided by to be scored: a value's deviation, and otherwise 1. */
double score_unit(const Panel *panel, const PanelSymbol *symbol, int64_t row);

/* The place of the median among the job's quantiles, or -1. */
int score_median(const Job *job);
