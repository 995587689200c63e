#include "data/read/sessions.h"

#include "base/macros.h"
#include "base/sorted.h"

#define LONGEST_BAR (12 * HOUR)
#define LONGEST_LULL (4 * HOUR) /* between two bars of one session */

enum { WEEKS = 52, MOST_CLOSURES = 4 * WEEKS };

/* What a series' times show of its week. */
typedef struct Habits {
    Time opens[MOST_CLOSURES], closes[MOST_CLOSURES]; /* times of day, around each long closure */
    int closures;
    int64_t weeks;
    int64_t nights; /* through whose midnight it traded */
    Time traded;    /* how long it has bars for */
} Habits;

static void observe(Habits *h, const Zone *zone, const Time *times, int64_t count) {
    *h = (Habits){.weeks = MAX((times[count - 1] - times[0] + WEEK / 2) / WEEK, 1)};
    for (int64_t i = 2; i < count; i++) {
        Time gap = times[i] - times[i - 1];
        Time length = times[i - 1] - times[i - 2]; /* of the bar before the gap */
        Time before = zone_to_local(zone, times[i - 1]);
        Time after = zone_to_local(zone, times[i]);
        if (gap <= LONGEST_BAR) {
            h->traded += MIN(gap, length);
            h->nights += gap <= MAX(length, LONGEST_LULL) && time_midnight(after) > before;
        } else if (gap > DAY + length && length <= LONGEST_BAR && h->closures < MOST_CLOSURES) {
            h->opens[h->closures] = time_of_day(after);
            h->closes[h->closures++] = time_of_day(before + length);
        }
    }
}

/* When one day gives way to the next, by one closure: in the middle of the daily pause, where a
 * change of the clocks moves no bar across; or at midnight, if that is in the pause. */
static Time boundary_at(const Habits *h, int closure) {
    Time open = h->opens[closure];
    Time close = h->closes[closure];
    bool has_no_pause = h->traded > 4 * DAY * h->weeks && time_of_day(open - close) > DAY / 2;
    if (has_no_pause) {
        return open;
    }
    if (close == 0 || close > open) {
        return 0;
    }
    return (close + open) / 2;
}

/* It is midnight unless the market closes in most weeks, and its sessions run through midnight in
 * a quarter of them, as they may in one season only. */
static Time usual_boundary(const Habits *h) {
    double boundaries[MOST_CLOSURES];
    int64_t count = 0;
    for (int i = 0; i < h->closures; i++) {
        if (boundary_at(h, i) > 0) {
            boundaries[count++] = (double)boundary_at(h, i);
        }
    }
    if (2 * (int64_t)h->closures < h->weeks || 4 * count < h->closures || h->nights < h->weeks) {
        return 0;
    }
    sort_doubles(boundaries, count);
    return (Time)boundaries[(count - 1) / 2];
}

Sessions sessions_find(const Zone *zone, const Time *times, int64_t count) {
    Habits habits;
    if (count == 0) {
        return (Sessions){0};
    }
    int64_t first_year = times_before(times, count, times[0] + WEEKS * WEEK);
    observe(&habits, zone, times, first_year);
    Time boundary = usual_boundary(&habits);
    if (boundary == 0) {
        return (Sessions){0};
    }
    Sessions sessions = {.shift = boundary >= DAY / 2 ? DAY - boundary : -boundary};
    int64_t bars[7] = {0};
    int64_t most = 0;
    for (int64_t i = 0; i < first_year; i++) {
        int day = time_weekday(zone_to_local(zone, times[i]) + sessions.shift);
        bars[day]++;
        most = MAX(most, bars[day]);
    }
    for (int day = 0; day < 7; day++) {
        if (4 * bars[day] < most) {
            sessions.closed |= BIT(day);
        }
    }
    return sessions;
}

static bool is_closed(const Sessions *sessions, Time time) {
    return sessions->closed & BIT(time_weekday(time));
}

/* Bars that spill into a closed day, as when the market keeps another zone's clock, join the
 * nearer session. */
Time sessions_date(const Sessions *sessions, Time local) {
    Time shifted = local + sessions->shift;
    Time nearer = shifted + (time_of_day(shifted) < DAY / 2 ? -DAY : DAY);
    if (is_closed(sessions, shifted) && !is_closed(sessions, nearer)) {
        return time_midnight(nearer);
    }
    return time_midnight(shifted);
}
