/* The holidays that the history shows every year: a date, a weekday of a month such as its fourth
 * Thursday, a day around Easter, or the weekday that stands in for a date on a weekend. A day is
 * one only by what the years before it showed, so no forecast gains from hindsight. */
#pragma once

#include "data/calendar.h"

/* From rising times, until a few years after the last. Release the days with g_free(). */
Holidays holidays_learn(const Calendar *calendar, const Time *times, int64_t count);
