/* A last bar that covers only part of its period is no origin, and no outcome. */
#pragma once

#include "data/read/bars.h"

/* Makes each such bar a row ahead. `now` is TIME_MAX if the bars are read as of a past time. */
void unfinished_set_aside(Bars *bars, Time interval, Time now);

/* The same for daily bars of the date that `now` is in data.timezone. Such a bar is unfinished if
 * its market trades on every day; or else if it is before 16:00, and volumes are under half of the
 * usual. Other bars of today are taken to be closed, as no table says when a market closes. */
bool unfinished_set_today_aside(Bars *bars, const Job *job, Time now, Error *error);
