/* How often bars come. */
#pragma once

#include "data/read/bars.h"

enum {
    SEASON_REACH = 512,      /* the bars that a mean over seasons may span */
    MOST_SEASON_BARS = 2048, /* in a season that is looked back to */
};

typedef struct Rhythm {
    int season, long_season; /* bars in a day and a week, or a week and a year; or 0 */
    double per_year;         /* 252 for weekday bars, as volatilities are quoted */
} Rhythm;

/* The median time from one bar to the next, and whether all are plain dates. */
void rhythm_interval(Time *interval, bool *dates_only, const Bars *bars);

/* From one symbol's times. */
Rhythm rhythm_of(const Time *times, int64_t count, Time interval);

/* The recent window that a series is compared with: a long season if that is 128 to SEASON_REACH
 * bars, and otherwise as near to that as whole seasons come. */
int rhythm_window(Rhythm rhythm);
int rhythm_window_seasons(Rhythm rhythm); /* 0 if there is no season, or the window holds none */
