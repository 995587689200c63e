#include "base/date.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/macros.h"

static int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static bool is_leap(int year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

int date_month_length(int year, int month) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month - 1] + (month == 2 && is_leap(year));
}

bool date_is_valid(Date date) {
    return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 &&
           date.day >= 1 && date.day <= date_month_length(date.year, date.month);
}

/* timegm() would do, but this runs for every row read and is many times faster. */
Time date_to_time(Date date) {
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    int64_t years = date.year - 1;
    int64_t days = years * 365 + years / 4 - years / 100 + years / 400;
    days += days_before[date.month - 1] + (date.month > 2 && is_leap(date.year)) + date.day - 1;
    return TIME_MIN + days * DAY;
}

Date date_of(Time time) {
    enum { DAYS_IN_400_YEARS = 146097 };
    time = CLAMP(time, TIME_MIN, TIME_MAX);
    Date date = {
        .year = (int)((time - TIME_MIN) / DAY * 400 / DAYS_IN_400_YEARS) + 1, .month = 1, .day = 1};
    date.year += date_to_time((Date){date.year + 1, 1, 1}) <= time;
    date.month += (int)((time - date_to_time(date)) / (32 * DAY));
    date.month += date.month < 12 && date_to_time((Date){date.year, date.month + 1, 1}) <= time;
    date.day += (int)((time - date_to_time(date)) / DAY);
    return date;
}

Time time_midnight(Time time) {
    return floor_divide(time, DAY) * DAY;
}

Time time_of_day(Time time) {
    return time - time_midnight(time);
}

int time_weekday(Time time) {
    return (int)((floor_divide(time, DAY) % 7 + 10) % 7);
}

int time_iso_week(Time time) {
    Time thursday = time + (3 - time_weekday(time)) * DAY;
    return (int)((thursday - date_to_time((Date){date_of(thursday).year, 1, 1})) / WEEK) + 1;
}

static bool take_digits(int *value, const char **text, int count) {
    *value = 0;
    for (int i = 0; i < count; i++, (*text)++) {
        unsigned digit = (unsigned)**text - '0';
        if (digit > 9) {
            return false;
        }
        *value = *value * 10 + (int)digit;
    }
    return true;
}

static bool take(const char **text, char wanted) {
    bool found = **text == wanted;
    *text += found;
    return found;
}

bool time_parse_offset(Time *offset, const char *text) {
    *offset = 0;
    take(&text, ' ');
    if (strncmp(text, "UTC", 3) == 0 || strncmp(text, "GMT", 3) == 0) {
        text += 3;
    }
    if (!*text || strcmp(text, "Z") == 0) {
        return true;
    }
    int sign = take(&text, '+') ? 1 : -(int)take(&text, '-');
    int hours = 0;
    int minutes = 0;
    if (!sign || !take_digits(&hours, &text, 2)) {
        return false;
    }
    if ((take(&text, ':') || *text) && !take_digits(&minutes, &text, 2)) {
        return false;
    }
    *offset = sign * (hours * HOUR + minutes * MINUTE);
    return !*text && hours <= 14 && minutes < 60;
}

static bool parse_clock(Time *seconds, const char *text) {
    int hour = 0;
    int minute = 0;
    int second = 0;
    Time offset = 0;
    if (!take_digits(&hour, &text, 2) || !take(&text, ':') || !take_digits(&minute, &text, 2) ||
        (take(&text, ':') && !take_digits(&second, &text, 2))) {
        return false;
    }
    if (take(&text, '.')) {
        text += strspn(text, "0123456789");
    }
    if (hour > 23 || minute > 59 || second > 59 || (*text && !time_parse_offset(&offset, text))) {
        return false;
    }
    *seconds = hour * HOUR + minute * MINUTE + second - offset;
    return true;
}

bool time_parse(Time *time, bool *has_clock, const char *text) {
    Date date;
    if (!take_digits(&date.year, &text, 4) || !take(&text, '-') ||
        !take_digits(&date.month, &text, 2) || !take(&text, '-') ||
        !take_digits(&date.day, &text, 2) || !date_is_valid(date)) {
        return false;
    }
    Time seconds = 0;
    if (has_clock) {
        *has_clock = *text != '\0';
    }
    if (*text && !((*text == ' ' || *text == 'T') && parse_clock(&seconds, text + 1))) {
        return false;
    }
    *time = date_to_time(date) + seconds;
    return true;
}

int64_t time_epoch_unit(int64_t epoch) {
    int64_t unit = 1;
    while (unit < 1000000000 && fabs((double)epoch / (double)unit) >= 1e11) {
        unit *= 1000;
    }
    return unit;
}

Time time_from_epoch(int64_t epoch, int64_t unit) {
    return CLAMP(floor_divide(epoch, unit), TIME_MIN, TIME_MAX);
}

static char *put_digits(char *out, int value, int count, char after) {
    for (int i = count - 1; i >= 0; i--, value /= 10) {
        out[i] = (char)('0' + value % 10);
    }
    out[count] = after;
    return out + count + 1;
}

TimeText time_format(Time time, bool date_only) {
    TimeText out;
    Date date = date_of(time);
    char *at = put_digits(out.text, date.year, 4, '-');
    at = put_digits(at, date.month, 2, '-');
    at = put_digits(at, date.day, 2, date_only ? '\0' : ' ');
    if (!date_only) {
        int seconds = (int)time_of_day(time);
        at = put_digits(at, seconds / 3600, 2, ':');
        at = put_digits(at, seconds / 60 % 60, 2, ':');
        put_digits(at, seconds % 60, 2, '\0');
    }
    return out;
}

TimeText time_brief(Time time) {
    return time_format(time, time_of_day(time) == 0);
}

bool span_parse(double *seconds, const char *text) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 1e-3}, {"s", 1},    {"m", MINUTE},      {"h", HOUR},
                 {"d", DAY},   {"w", WEEK}, {"y", 365.25 * DAY}};
    char *unit = NULL;
    double count = strtod(text, &unit);
    for (int i = 0; i < COUNT_OF(units) && isdigit((unsigned char)text[0]); i++) {
        if (strcmp(unit, units[i].name) == 0) {
            *seconds = count * units[i].seconds;
            return *seconds <= 1e11;
        }
    }
    return false;
}

TimeText span_format(double seconds) {
    TimeText out;
    long whole = lround(fmin(fmax(seconds, 0), 1e11));
    if (whole < MINUTE) {
        snprintf(out.text, sizeof out.text, "%lds", whole);
    } else if (whole % DAY == 0) {
        snprintf(out.text, sizeof out.text, "%ldd", whole / DAY);
    } else if (whole < HOUR) {
        snprintf(out.text, sizeof out.text, "%ldm%02lds", whole / MINUTE, whole % MINUTE);
    } else if (whole < DAY) {
        snprintf(out.text, sizeof out.text, "%ldh%02ldm", whole / HOUR, whole % HOUR / MINUTE);
    } else {
        snprintf(out.text, sizeof out.text, "%ldd%02ldh", whole / DAY, whole % DAY / HOUR);
    }
    return out;
}

static double read_clock(clockid_t id) {
    struct timespec now;
    clock_gettime(id, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_monotonic(void) {
    return read_clock(CLOCK_MONOTONIC);
}

double clock_now(void) {
    return read_clock(CLOCK_REALTIME);
}
