/* The holidays that the history shows every year: a date, a weekday of a month such as its fourth
 * Thursday, a day around Easter, or the weekday that stands in for a date on a weekend. A day is
 * one only by what the years before it showed, so no forecast gains from hindsight. */
#pragma once

#include "data/panel.h"

/* Sets the fit's: local midnights, until a few years after the panel's last bar. */
bool holidays_learn(Fit *fit, const Panel *panel, Error *error);
