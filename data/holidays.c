#include "data/holidays.h"

#include "base/macros.h"
#include "base/memory.h"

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

static Time day_of(const Panel *p, int64_t at) {
    return time_midnight(zone_to_local(&p->calendar.zone, p->grid[at]));
}

/* A bit for each weekday on which the market is mostly open. */
static unsigned usual_weekdays(const Panel *p) {
    int64_t days[7] = {0};
    int64_t most = 0;
    unsigned usual = 0;
    for (int64_t at = 0; at < p->grid_count; at++) {
        int64_t *count = &days[time_weekday(day_of(p, at))];
        *count += at == 0 || day_of(p, at) != day_of(p, at - 1);
        most = MAX(most, *count);
    }
    for (int weekday = 0; weekday < 7; weekday++) {
        usual |= 4 * days[weekday] > 3 * most ? BIT(weekday) : 0;
    }
    return usual;
}

bool holidays_learn(Fit *fit, const Panel *p, Error *error) {
    Streaks streaks = {0};
    unsigned usual = fit->interval <= 2 * DAY ? usual_weekdays(p) : 0;
    Time last = day_of(p, p->grid_count - 1);
    int64_t capacity = fit->holiday_count;
    int64_t at = 0;
    fit->holiday_count = 0;
    for (Time day = day_of(p, 0); usual && day <= last + DAY * 366 * YEARS_AHEAD; day += DAY) {
        while (at + 1 < p->grid_count && day_of(p, at) < day) {
            at++;
        }
        int *found[8];
        int stand_ins = 0;
        int count =
            usual & BIT(time_weekday(day)) ? streaks_of(found, &stand_ins, &streaks, day) : 0;
        bool expected = false;
        bool in_outage = at > 0 && p->grid[at] - p->grid[at - 1] > 2 * WEEK;
        for (int i = 0; i < count; i++) {
            expected |= *found[i] >= (i < stand_ins ? LEAST_YEARS : 1);
            *found[i] = day > last || in_outage ? *found[i]
                        : day_of(p, at) == day  ? 0
                                                : *found[i] + 1;
        }
        if (expected && !MEMORY_RESERVE(fit->holidays, capacity, fit->holiday_count + 1, error)) {
            return false;
        }
        if (expected) {
            fit->holidays[fit->holiday_count++] = day;
        }
    }
    return true;
}
