#include "data/read/unfinished.h"

#include "data/calendar.h"

/* A bar is stamped with its start. An open one becomes a row ahead, whose known columns count. */
static void drop_open_bars(Bars *bars, Time interval, Time now) {
    for (Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        Time last = s->count ? bars_time(bars, s, s->count - 1) : TIME_MIN;
        if (interval_is_intraday(interval) && last <= now && now < last + interval) {
            s->count--;
            s->ahead++;
            s->unfinished = true;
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
    Time end = monthly ? time_midnight(last + interval + 10 * DAY) : last + 5 * DAY;
    end -= monthly ? (date_of(end).day - 1) * DAY : 0;
    return starts_period && last <= now && now < end;
}

static void drop_unfinished_bars(Bars *bars, Time interval, Time now) {
    for (Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        if (interval >= WEEK - HOUR && s->count > 2 && is_unfinished(bars, s, interval, now)) {
            s->count--;
            s->ahead++;
            s->unfinished = true;
        }
    }
}

void unfinished_set_aside(Bars *bars, Time interval, Time now) {
    drop_open_bars(bars, interval, now);
    drop_unfinished_bars(bars, interval, now);
}
