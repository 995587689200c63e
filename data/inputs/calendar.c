/* Functions of a bar's time, in the market's zone. */
#include "base/macros.h"
#include "data/panel.h"

static Time local_time(const Panel *panel, Time time) {
    return zone_to_local(&panel->calendar.zone, time);
}

static double day_of_week(const Panel *panel, Time time) {
    return time_weekday(local_time(panel, time));
}

static double day_of_month(const Panel *panel, Time time) {
    return date_of(local_time(panel, time)).day;
}

static double week_of_year(const Panel *panel, Time time) {
    return time_iso_week(local_time(panel, time));
}

static double month(const Panel *panel, Time time) {
    return date_of(local_time(panel, time)).month;
}

static double hour(const Panel *panel, Time time) {
    return (int)(time_of_day(local_time(panel, time)) / HOUR);
}

static double minute(const Panel *panel, Time time) {
    return (int)(time_of_day(local_time(panel, time)) % HOUR / MINUTE);
}

static double time_index(const Panel *panel, Time time) {
    (void)panel;
    return (double)time;
}

static bool is_intraday(const Job *job, const Bars *bars, const Fit *fit) {
    (void)job, (void)bars;
    return interval_is_intraday(fit->interval);
}

#define CALENDAR(function, ...)                                                                    \
    static double function##_at(const Panel *panel, const PanelSymbol *symbol,                     \
                                const Feature *feature, Time time) {                               \
        (void)symbol, (void)feature;                                                               \
        return function(panel, time);                                                              \
    }                                                                                              \
    const InputFamily input_##function = {                                                         \
        .name = #function, .built_in = true, .at_time = function##_at, __VA_ARGS__}

CALENDAR(day_of_week, .type = INPUT_CATEGORY, .defaults = BIT(ROLE_KNOWN));
CALENDAR(day_of_month, .type = INPUT_CATEGORY);
CALENDAR(week_of_year, .type = INPUT_CATEGORY);
CALENDAR(month, .type = INPUT_CATEGORY);
CALENDAR(hour, .type = INPUT_CATEGORY, .defaults = BIT(ROLE_KNOWN), .suits = is_intraday);
CALENDAR(minute, .type = INPUT_CATEGORY);
CALENDAR(time_index, .type = INPUT_REAL, .fixed_type = true);
