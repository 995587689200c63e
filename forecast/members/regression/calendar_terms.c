/* Where a daily bar falls in the month and the year, and whether it borders on a holiday. Markets
 * are quiet before a closure and over Christmas, and busy at the turn of the month. A target that
 * spans all the bars up to its step takes each term's mean over those bars. */
#include "forecast/members/regression/outlook.h"

enum { SATURDAY = 5, CHRISTMAS_FROM = 23 };

/* The days that a symbol trades on, but for holidays: Monday to Friday, or all. */
typedef struct Week {
    const Calendar *calendar;
    bool has_weekend;
} Week;

typedef double DayTerm(const Week *week, Time local, double argument);

static void fill_by_day(double *out, const Outlook *outlook, const Term *term, DayTerm *of_day) {
    const Calendar *calendar = &outlook->origin.symbol->calendar;
    const TargetKind *kind = outlook->origin.panel->kind;
    Week week = {.calendar = calendar, .has_weekend = outlook_rhythm(outlook).per_year < 300};
    double sum = 0;
    for (int h = 0; h < outlook->horizon; h++) {
        out[h] = of_day(&week, zone_to_local(&calendar->zone, outlook->times[h]), term->argument);
        sum += out[h];
        if (kind->outcome) {
            out[h] = sum / (h + 1);
        }
    }
}

/* The nearest of those days, going by `step`, which is DAY or -DAY. */
static Time day_beside(const Week *week, Time local, Time step) {
    do {
        local += step;
    } while (week->has_weekend && time_weekday(local) >= SATURDAY);
    return local;
}

static double before_holiday(const Week *week, Time local, double argument) {
    (void)argument;
    return calendar_is_holiday(week->calendar, day_beside(week, local, DAY));
}

static double after_holiday(const Week *week, Time local, double argument) {
    (void)argument;
    return calendar_is_holiday(week->calendar, day_beside(week, local, -DAY));
}

static bool borders_on_month(const Week *week, Time local, Time step) {
    Time beside = day_beside(week, local, step);
    while (calendar_is_holiday(week->calendar, beside)) {
        beside = day_beside(week, beside, step);
    }
    return date_of(beside).month != date_of(local).month;
}

static double month_start(const Week *week, Time local, double argument) {
    (void)argument;
    return borders_on_month(week, local, -DAY);
}

static double month_end(const Week *week, Time local, double argument) {
    (void)argument;
    return borders_on_month(week, local, DAY);
}

/* Whether it is in the month's first seven days, its second, and so on. */
static double week_of_month(const Week *week, Time local, double argument) {
    (void)week;
    return CEIL_DIV(date_of(local).day, 7) == (int)argument;
}

static double year_end(const Week *week, Time local, double argument) {
    (void)week, (void)argument;
    Date date = date_of(local);
    return date.month == 12 && date.day >= CHRISTMAS_FROM;
}

/* They gained nothing for prices, on the validation dates. */
static bool suits_days(const Panel *panel, const Term *term) {
    (void)term;
    const Fit *fit = panel->fit;
    bool is_daily = !interval_is_intraday(fit->interval) && fit->interval < 2 * DAY;
    return is_daily && fit_has_input(fit, "day_of_week") && !panel->kind->relative;
}

#define CALENDAR_TERM(id, its_terms)                                                               \
    static void fill_##id(double *out, const Outlook *outlook, const Term *term) {                 \
        fill_by_day(out, outlook, term, id);                                                       \
    }                                                                                              \
    const Column column_##id = {.name = #id,                                                       \
                                .of_level = true,                                                  \
                                .input_role = ROLE_KNOWN,                                          \
                                .fill_steps = fill_##id,                                           \
                                .terms = its_terms,                                                \
                                .suits = suits_days}

CALENDAR_TERM(before_holiday, "before_holiday");
CALENDAR_TERM(after_holiday, "after_holiday");
CALENDAR_TERM(month_start, "month_start");
CALENDAR_TERM(month_end, "month_end");
CALENDAR_TERM(week_of_month, "week_of_month(1) week_of_month(2) week_of_month(3)");
CALENDAR_TERM(year_end, "year_end");
