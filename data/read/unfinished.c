#include "data/read/unfinished.h"

#include <glib.h>

#include "base/sorted.h"
#include "base/zone.h"
#include "data/calendar.h"

#define USUAL_CLOSE (16 * HOUR)

enum { RECENT_BARS = 14 }; /* that show what is usual for daily bars */

/* It becomes a row ahead, whose known columns count. */
static void set_last_aside(Series *s) {
    s->count--;
    s->ahead++;
    s->unfinished = true;
}

/* A bar is stamped with its start. */
static void drop_open_bars(Bars *bars, Time interval, Time now) {
    for (Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        Time last = s->count ? bars_time(bars, s, s->count - 1) : TIME_MIN;
        if (interval_is_intraday(interval) && last <= now && now < last + interval) {
            set_last_aside(s);
        }
    }
}

static bool is_near_month_end(Time time) {
    Date date = date_of(time);
    return date.day > date_month_length(date.year, date.month) - 4;
}

/* A last bar of a week or more that came early, or whose period has only begun. */
static bool is_unfinished(const Bars *bars, const Series *s, Time interval, Time now) {
    Time last = bars_time(bars, s, s->count - 1);
    Time previous = bars_time(bars, s, s->count - 2);
    bool monthly = interval >= 28 * DAY;
    bool was_regular = previous - bars_time(bars, s, s->count - 3) >= interval * 3 / 4;
    bool starts_period =
        monthly ? date_of(last).day <= 4 : time_weekday(last) == 0 || time_weekday(last) == 6;
    if (was_regular && last - previous < interval * 3 / 4) {
        return true;
    }
    if (monthly && is_near_month_end(previous) &&
        is_near_month_end(bars_time(bars, s, s->count - 3))) {
        return !is_near_month_end(last);
    }
    Time end = last + 5 * DAY;
    if (monthly) {
        Time in_next_period = time_midnight(last + interval + 10 * DAY);
        end = in_next_period - (date_of(in_next_period).day - 1) * DAY;
    }
    return starts_period && last <= now && now < end;
}

static void drop_unfinished_bars(Bars *bars, Time interval, Time now) {
    for (Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        if (interval >= WEEK - HOUR && s->count > 2 && is_unfinished(bars, s, interval, now)) {
            set_last_aside(s);
        }
    }
}

void unfinished_set_aside(Bars *bars, Time interval, Time now) {
    drop_open_bars(bars, interval, now);
    drop_unfinished_bars(bars, interval, now);
}

/* The days that a series' recent bars span, if they are daily and the last may be running; or 0.
 * Only a traded bar, which has a range or a volume, cannot be set ahead of its date. */
static int64_t days_up_to_today(const Bars *bars, const Series *s, const Zone *zone, Time now) {
    if (s->count <= RECENT_BARS) {
        return 0;
    }
    Time last = bars_time(bars, s, s->count - 1);
    Time span = last - bars_time(bars, s, s->count - 1 - RECENT_BARS);
    Time date = time_of_day(last) == 0 ? last : time_midnight(zone_to_local(zone, last));
    Time today = time_midnight(zone_to_local(zone, now));
    bool is_traded = bars_find(bars, "high", false) >= 0 || bars_find(bars, "volume", false) >= 0;
    bool is_running = date == today || (date > today && is_traded);
    bool starts_day = time_of_day(last) == 0 || time_of_day(zone_to_local(zone, last)) == 0;
    int64_t days = (span + DAY / 2) / DAY;
    return is_running && starts_day && days >= RECENT_BARS && days <= 2 * RECENT_BARS ? days : 0;
}

/* The last bar's volume over the median of those before it, or NaN. */
static double relative_volume(const Bars *bars, const Series *s) {
    double recent[RECENT_BARS];
    int column = bars_find(bars, "volume", false);
    int count = 0;
    if (column < 0) {
        return NAN;
    }
    for (int64_t row = s->count - 1 - RECENT_BARS; row < s->count - 1; row++) {
        if (bars_cell(bars, s, row, column) > 0) {
            recent[count++] = bars_cell(bars, s, row, column);
        }
    }
    return bars_cell(bars, s, s->count - 1, column) / quantile_of(recent, count, 0.5);
}

static bool is_still_trading(const Bars *bars, const Zone *zone, Time now) {
    int thin = 0;
    int full = 0;
    for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        if (days_up_to_today(bars, s, zone, now) > RECENT_BARS + 1) {
            double volume = relative_volume(bars, s);
            thin += volume < 0.5;
            full += volume >= 0.5;
        }
    }
    return thin > full && time_of_day(zone_to_local(zone, now)) < USUAL_CLOSE;
}

bool unfinished_set_today_aside(Bars *bars, const Job *job, Time now, Error *error) {
    Zone zone = {0};
    if (bars_newest(bars) < now - 2 * DAY) {
        return true;
    }
    if (!zone_load(&zone, job->data.timezone, error)) {
        return false;
    }
    bool still_trading = is_still_trading(bars, &zone, now);
    for (Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        int64_t days = days_up_to_today(bars, s, &zone, now);
        bool never_closes = days <= RECENT_BARS + 1; /* one bar may be missing */
        if (days > 0 && (never_closes || still_trading)) {
            set_last_aside(s);
        }
    }
    zone_free(&zone);
    return true;
}
