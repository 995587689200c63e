/* How often bars come. */
#pragma once

#include "data/read/bars.h"

typedef struct Panel Panel;

typedef struct Rhythm {
    int season, long_season; /* bars in a day and a week, or a week and a year; or 0 */
    double per_year;         /* 252 for weekday bars, as volatilities are quoted */
} Rhythm;

/* The median time from one bar to the next, and whether all are plain dates. */
bool rhythm_interval(Time *interval, bool *dates_only, const Bars *bars, Error *error);

/* From the bars before `until`. */
Rhythm rhythm_of(const Panel *panel, Time interval, Time until);
