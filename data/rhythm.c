#include "data/rhythm.h"

#include <glib.h>

#include "base/macros.h"
#include "base/sorted.h"
#include "data/calendar.h"

enum { INTERVAL_SAMPLES = 1 << 16, SPAN_SAMPLES = 255 };

void rhythm_interval(Time *interval, bool *dates_only, const Bars *bars) {
    int64_t count = 0;
    int64_t each = INTERVAL_SAMPLES / MAX(bars->symbols.count, 1) + 8;
    double *gaps = g_new(double, each * bars->symbols.count);
    *dates_only = true;
    for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        for (int64_t i = MAX(s->count - each, 0); i < s->count; i++) {
            *dates_only &= time_of_day(bars_time(bars, s, i)) == 0;
            if (i > 0) {
                gaps[count++] = (double)(bars_time(bars, s, i) - bars_time(bars, s, i - 1));
            }
        }
    }
    *interval = count ? (Time)quantile_of(gaps, count, 0.5) : DAY;
    g_free(gaps);
}

/* In a full span, as many are cut short by a weekend or a holiday. */
static int bars_in(const Time *times, int64_t count, Time span, Time interval) {
    double counts[SPAN_SAMPLES];
    int found = 0;
    for (int i = 0; i < SPAN_SAMPLES; i++) {
        int64_t first = count * i / SPAN_SAMPLES;
        Time end = times[first] + span - interval / 2;
        if (end < times[count - 1]) {
            counts[found++] = (double)(times_before(times, count, end) - first);
        }
    }
    return found ? (int)quantile_of(counts, found, 0.75) : (int)(span / interval);
}

Rhythm rhythm_of(const Time *times, int64_t count, Time interval) {
    if (interval > 3 * DAY) {
        double per_year = 365.25 * DAY / (double)interval;
        if (per_year > 0.9 && per_year < 53) {
            per_year = round(per_year);
        }
        return (Rhythm){.season = per_year >= 2 ? (int)per_year : 0, .per_year = per_year};
    }
    int week = MAX(bars_in(times, count, WEEK, interval), 1);
    int day = interval_is_intraday(interval) ? MAX(bars_in(times, count, DAY, interval), 1) : 1;
    double days = (double)week / day;
    return (Rhythm){.season = day > 1 ? day : week,
                    .long_season = day > 1 ? week : 0,
                    .per_year = week * (days > 6.5 ? 365.0 / 7 : 252.0 / 5)};
}

enum { LEAST_WINDOW = 128 };

int rhythm_window_seasons(Rhythm rhythm) {
    if (rhythm.season <= 1) {
        return 0;
    }
    int bars = MAX(rhythm.long_season, LEAST_WINDOW);
    return MIN(CEIL_DIV(bars, rhythm.season), SEASON_REACH / rhythm.season);
}

int rhythm_window(Rhythm rhythm) {
    int seasons = rhythm_window_seasons(rhythm);
    if (seasons > 0) {
        return seasons * rhythm.season;
    }
    return rhythm.season > 1 ? SEASON_REACH : LEAST_WINDOW;
}
