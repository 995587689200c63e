#include "data/rhythm.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "data/panel.h"

enum { INTERVAL_SAMPLES = 1 << 16, SPAN_SAMPLES = 255 };

bool rhythm_interval(Time *interval, bool *dates_only, const Bars *bars, Error *error) {
    double *gaps = NULL;
    int64_t count = 0;
    int64_t each = INTERVAL_SAMPLES / MAX(bars->symbols.count, 1) + 8;
    if (!MEMORY_NEW(gaps, each * bars->symbols.count, error)) {
        return false;
    }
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
    free(gaps);
    return true;
}

/* In a full span, as many are cut short by a weekend or a holiday. */
static int bars_in(const Panel *p, Time span, Time interval, Time until) {
    double counts[SPAN_SAMPLES];
    int found = 0;
    for (int i = 0; i < SPAN_SAMPLES; i++) {
        const PanelSymbol *s = &p->symbols[i % p->symbol_count];
        int64_t row = s->first + (panel_row_at(p, s, until) - s->first) * i / SPAN_SAMPLES;
        Time end = p->times[row] + span - interval / 2;
        if (end < until) {
            counts[found++] = (double)(panel_row_at(p, s, end) - row);
        }
    }
    return found ? (int)quantile_of(counts, found, 0.75) : (int)(span / interval);
}

Rhythm rhythm_of(const Panel *panel, Time interval, Time until) {
    if (interval > 3 * DAY) {
        double per_year = 365.25 * DAY / (double)interval;
        per_year = per_year > 0.9 && per_year < 53 ? round(per_year) : per_year;
        return (Rhythm){.season = per_year >= 2 ? (int)per_year : 0, .per_year = per_year};
    }
    int week = MAX(bars_in(panel, WEEK, interval, until), 1);
    int day = interval_is_intraday(interval) ? MAX(bars_in(panel, DAY, interval, until), 1) : 1;
    double days = (double)week / day;
    return (Rhythm){.season = day > 1 ? day : week,
                    .long_season = day > 1 ? week : 0,
                    .per_year = week * (days > 6.5 ? 365.0 / 7 : 252.0 / 5)};
}
