#include "data/holidays.h"

#include <glib.h>

#include "base/macros.h"

enum { LEAST_YEARS = 3, YEARS_AHEAD = 3, EASTER_BEFORE = 3, EASTER_AFTER = 60 };

/* How many times in a row each kind of day was closed. */
typedef struct Streaks {
    int dates[13][32];
    int weekdays[13][7][6]; /* the first to the fifth of a month, and its last */
    int easter[EASTER_BEFORE + EASTER_AFTER + 1];
    int stand_ins[13][32]
                 [2]; /* the Friday before a date on a Saturday, and the Monday after a weekend's */
} Streaks;

/* By the anonymous Gregorian algorithm. */
static Time easter_of(int year) {
    int golden = year % 19;
    int century = year / 100;
    int moon =
        (19 * golden + century - century / 4 - (century - (century + 8) / 25 + 1) / 3 + 15) % 30;
    int sunday = (32 + 2 * (century % 4) + 2 * (year % 100 / 4) - moon - year % 4) % 7;
    int days = moon + sunday - 7 * ((golden + 11 * moon + 22 * sunday) / 451);
    return date_to_time((Date){year, 3, 22}) + days * DAY;
}

/* The streaks that a day counts in. Returns how many; those from `*stand_ins` on are of that kind.
 */
static int streaks_of(int *found[8], int *stand_ins, Streaks *s, Time day) {
    Date date = date_of(day);
    int weekday = time_weekday(day);
    int64_t from_easter = (day - easter_of(date.year)) / DAY;
    int count = 0;
    found[count++] = &s->dates[date.month][date.day];
    found[count++] = &s->weekdays[date.month][weekday][(date.day - 1) / 7];
    if (date.day + 7 > date_month_length(date.year, date.month)) {
        found[count++] = &s->weekdays[date.month][weekday][5];
    }
    if (from_easter >= -EASTER_BEFORE && from_easter <= EASTER_AFTER) {
        found[count++] = &s->easter[EASTER_BEFORE + from_easter];
    }
    *stand_ins = count;
    Date weekend = date_of(weekday == 4 ? day + DAY : day - DAY);
    if ((weekday == 4 || weekday == 0) && s->dates[weekend.month][weekend.day] >= LEAST_YEARS) {
        found[count++] = &s->stand_ins[weekend.month][weekend.day][weekday == 0];
    }
    return count;
}

static Time day_of(const Calendar *calendar, Time time) {
    return time_midnight(zone_to_local(&calendar->zone, time));
}

/* A bit for each weekday on which the market is mostly open. */
static unsigned usual_weekdays(const Calendar *calendar, const Time *times, int64_t count) {
    int64_t days[7] = {0};
    int64_t most = 0;
    Time previous = TIME_MIN;
    for (int64_t at = 0; at < count; at++) {
        Time day = day_of(calendar, times[at]);
        days[time_weekday(day)] += day != previous;
        most = MAX(most, days[time_weekday(day)]);
        previous = day;
    }
    unsigned usual = 0;
    for (int weekday = 0; weekday < 7; weekday++) {
        if (4 * days[weekday] > 3 * most) {
            usual |= BIT(weekday);
        }
    }
    return usual;
}

typedef enum Seen { SEEN_OPEN, SEEN_CLOSED, SEEN_NOTHING } Seen;

/* Returns whether the years before it made the day a holiday. */
static bool count_day(Streaks *streaks, Time day, Seen seen) {
    int *found[8];
    int stand_ins = 0;
    int count = streaks_of(found, &stand_ins, streaks, day);
    bool expected = false;
    for (int i = 0; i < count; i++) {
        expected |= *found[i] >= (i < stand_ins ? LEAST_YEARS : 1);
        if (seen == SEEN_OPEN) {
            *found[i] = 0;
        } else if (seen == SEEN_CLOSED) {
            (*found[i])++;
        }
    }
    return expected;
}

Holidays holidays_learn(const Calendar *calendar, const Time *times, int64_t count) {
    Streaks streaks = {0};
    GArray *days = g_array_new(false, false, sizeof(Time));
    unsigned usual = calendar->interval <= 2 * DAY ? usual_weekdays(calendar, times, count) : 0;
    Time last = day_of(calendar, times[count - 1]);
    int64_t at = 0;
    for (Time day = day_of(calendar, times[0]); usual && day <= last + DAY * 366 * YEARS_AHEAD;
         day += DAY) {
        while (at + 1 < count && day_of(calendar, times[at]) < day) {
            at++;
        }
        Seen seen = day_of(calendar, times[at]) == day ? SEEN_OPEN : SEEN_CLOSED;
        if (day > last || (at > 0 && times[at] - times[at - 1] > 2 * WEEK)) {
            seen = SEEN_NOTHING; /* the future, or an outage */
        }
        if (usual & BIT(time_weekday(day)) && count_day(&streaks, day, seen)) {
            g_array_append_val(days, day);
        }
    }
    Holidays holidays = {.count = days->len};
    holidays.days = (Time *)g_array_free(days, false);
    return holidays;
}
