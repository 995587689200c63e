#include "data/calendar.h"

#include <glib.h>
#include <math.h>

#include "base/macros.h"
#include "base/sorted.h"

/* Bars at irregular times agree on nothing; the search gives up after this many candidates. */
enum { MOST_REJECTED = 2000 };

static int compare_times(const void *a, const void *b) {
    return (*(const Time *)a > *(const Time *)b) - (*(const Time *)a < *(const Time *)b);
}

bool holidays_have(Holidays holidays, Time midnight) {
    int64_t at = times_before(holidays.days, holidays.count, midnight);
    return at < holidays.count && holidays.days[at] == midnight;
}

bool calendar_open(Calendar *c, const Job *job, Time interval, bool dates_only, Error *error) {
    size_t count = json_array_size(job->data.holidays);
    Time *days = g_new0(Time, count + 1);
    for (size_t i = 0; i < count; i++) {
        time_parse(&days[i], NULL, json_string_value(json_array_get(job->data.holidays, i)));
    }
    qsort(days, count, sizeof *days, compare_times);
    *c = (Calendar){.interval = interval,
                    .holidays[HOLIDAYS_OF_JOB] = {.days = days, .count = (int64_t)count}};
    return dates_only || zone_load(&c->zone, job->data.timezone, error);
}

void calendar_close(Calendar *calendar) {
    zone_free(&calendar->zone);
    g_free(calendar->holidays[HOLIDAYS_OF_JOB].days);
    *calendar = (Calendar){0};
}

bool calendar_is_origin(const Calendar *c, const Job *job, Time time) {
    if (job->origins.count == 0) {
        return true;
    }
    Time clock = time_of_day(zone_to_local(&c->zone, time));
    int64_t at = times_before(job->origins.times, job->origins.count, clock);
    return at < job->origins.count && job->origins.times[at] == clock;
}

static bool has_time(const Time *times, int64_t count, Time time) {
    int64_t at = times_before(times, count, time);
    return at < count && times[at] == time;
}

/* Each bar in the week after a change votes for the clock on which it had a bar a week before. */
bool calendar_keeps_utc(const Calendar *c, const Time *times, int64_t count) {
    int64_t votes = 0;
    for (int64_t i = 0; i < count && interval_is_intraday(c->interval); i++) {
        Time by_zone = zone_to_utc(&c->zone, zone_to_local(&c->zone, times[i]) - WEEK);
        if (by_zone != times[i] - WEEK) {
            votes += has_time(times, count, times[i] - WEEK) - has_time(times, count, by_zone);
        }
    }
    return votes > 0;
}

int calendar_slot(const Calendar *c, Time time, Time previous) {
    if (!interval_is_intraday(c->interval)) {
        return 0;
    }
    if (time - previous > MAX(4 * c->interval, 6 * HOUR)) {
        return SLOT_AFTER_CLOSURE;
    }
    return (int)(time_of_day(zone_to_local(&c->zone, time)) / (15 * MINUTE));
}

bool calendar_is_holiday(const Calendar *c, Time local) {
    for (int list = 0; list < HOLIDAY_LISTS; list++) {
        if (holidays_have(c->holidays[list], time_midnight(local))) {
            return true;
        }
    }
    return false;
}

/* The recent past, which is expected to repeat with a period of a week or else of a day. */
typedef struct Pattern {
    const Calendar *calendar;
    const Time *times;
    int64_t count;
    Time period, origin; /* the origin as a mark */
    int periods;
} Pattern;

/* What bars are compared by: the local time, or for daily bars the local date. */
static Time mark_of(const Calendar *c, Time time) {
    Time local = zone_to_local(&c->zone, time);
    return interval_is_intraday(c->interval) ? local : time_midnight(local);
}

/* The first mark after `mark`, or TIME_MAX. */
static Time mark_after(const Pattern *p, Time mark) {
    Time end = interval_is_intraday(p->calendar->interval) ? mark : mark + DAY - 1;
    int64_t at = times_before(p->times, p->count, zone_to_utc(&p->calendar->zone, end) + 1);
    while (at < p->count && mark_of(p->calendar, p->times[at]) <= mark) {
        at++; /* an hour that the clocks repeated */
    }
    return at < p->count ? mark_of(p->calendar, p->times[at]) : TIME_MAX;
}

/* The first mark after `mark` that enough of the periods had, or TIME_MAX. */
static Time vote(const Pattern *p, Time mark) {
    for (int tries = 0; tries < MOST_REJECTED && p->periods > 0; tries++) {
        Time whole_periods = (mark - p->origin) / p->period;
        Time end = p->origin + (whole_periods + 1) * p->period;
        Time candidate = end;
        int votes = 0;
        for (int back = 1; back <= p->periods; back++) {
            Time shift = (whole_periods + back) * p->period;
            Time own = mark_after(p, mark - shift);
            if (own != TIME_MAX && own + shift < candidate) {
                candidate = own + shift;
                votes = 0;
            }
            votes += own != TIME_MAX && own + shift == candidate;
        }
        mark = candidate;
        for (int back = 1; votes > 0 && back <= p->periods; back++) {
            /* A listed holiday is no sign that the market is closed at such times. */
            votes += calendar_is_holiday(p->calendar, mark - (whole_periods + back) * p->period);
        }
        if (votes >= (p->periods > 2 ? 2 : 1) && !calendar_is_holiday(p->calendar, mark)) {
            return mark;
        }
    }
    return TIME_MAX;
}

/* The same day of a later month; a date near a month's end stays at the end. */
static Time months_later(Time local, int months) {
    Date date = date_of(local);
    bool at_end = date.day > date_month_length(date.year, date.month) - 4;
    date.year += (date.month - 1 + months) / 12;
    date.month = (date.month - 1 + months) % 12 + 1;
    int length = date_month_length(date.year, date.month);
    date.day = at_end ? length : MIN(date.day, length);
    return date_to_time(date) + time_of_day(local);
}

/* Monthly bars that never fell on a weekend keep to the month's first or last weekday. */
static Time on_weekday(Time local, const Calendar *c, const Time *times, int64_t count) {
    enum { RECENT = 24, ENOUGH = 10 };
    int first_day = 31;
    for (int64_t i = MAX(count - RECENT, 0); i < count; i++) {
        Time own = zone_to_local(&c->zone, times[i]);
        if (time_weekday(own) >= 5 || count < ENOUGH) {
            return local;
        }
        first_day = MIN(first_day, date_of(own).day);
    }
    int day = date_of(local).day;
    local -= day <= 4 ? (day - MIN(first_day, day)) * DAY : 0;
    while (time_weekday(local) >= 5) {
        local += day <= 4 ? DAY : -DAY;
    }
    return local;
}

static Pattern pattern_of(const Calendar *c, const Time *times, int64_t count) {
    Time origin = times[count - 1];
    Time history = origin - times[0] + c->interval;
    int64_t old = times_before(times, count, origin - PATTERN_WEEKS * WEEK - DAY);
    Pattern p = {c, times + old, count - old, history >= WEEK ? WEEK : DAY, mark_of(c, origin)};
    p.periods = c->interval > p.period ? 0 : (int)MIN(history / p.period, PATTERN_WEEKS);
    return p;
}

void calendar_next(Time *next, int steps, const Calendar *c, const Time *times, int64_t count) {
    Pattern p = pattern_of(c, times, count);
    Time previous = times[count - 1];
    Time local = zone_to_local(&c->zone, previous);
    int months = c->interval >= 28 * DAY ? (int)lround((double)c->interval / (30.44 * DAY)) : 0;
    for (Time mark = p.origin, *end = next + steps; next < end; previous = *next++) {
        mark = vote(&p, mark);
        if (mark != TIME_MAX) {
            *next = zone_to_utc(&c->zone, mark + (local - p.origin));
            /* When the clocks change, a market that never closes skips no bar and repeats none. */
            Time by_clock = zone_to_local(&c->zone, previous + c->interval);
            bool turned_back = interval_is_intraday(c->interval) &&
                               *next - previous == c->interval + HOUR &&
                               mark - zone_to_local(&c->zone, previous) == c->interval;
            if (turned_back || *next <= previous) {
                *next = previous + c->interval;
                mark = by_clock - (local - p.origin);
            }
        } else {
            int step = steps - (int)(end - next) + 1;
            *next = months ? zone_to_utc(&c->zone, on_weekday(months_later(local, months * step), c,
                                                              times, count))
                           : previous + c->interval;
            p.periods = 0;
        }
    }
}

Time calendar_gap_limit(const Time *times, int64_t count) {
    double *longest = g_new(double, count + 1); /* of each week */
    int64_t weeks = 0;
    for (int64_t i = 1; i < count; i++) {
        double gap = (double)(times[i] - times[i - 1]);
        if (i == 1 || times[i - 1] / WEEK != times[i - 2] / WEEK) {
            longest[weeks++] = gap;
        }
        longest[weeks - 1] = MAX(longest[weeks - 1], gap);
    }
    Time closure = weeks ? (Time)quantile_of(longest, weeks, 0.5) : 0;
    g_free(longest);
    return MAX(5 * closure, DAY);
}
