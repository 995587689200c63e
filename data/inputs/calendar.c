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

static bool is_intraday(const Bars *bars, const Fit *fit) {
    (void)bars;
    return interval_is_intraday(fit->interval);
}

#define CALENDAR(function) .name = #function, .built_in = true, .at_time = function

const InputFamily input_day_of_week = {CALENDAR(day_of_week), .type = INPUT_CATEGORY,
                                       .defaults = BIT(ROLE_KNOWN)};
const InputFamily input_day_of_month = {CALENDAR(day_of_month), .type = INPUT_CATEGORY};
const InputFamily input_week_of_year = {CALENDAR(week_of_year), .type = INPUT_CATEGORY};
const InputFamily input_month = {CALENDAR(month), .type = INPUT_CATEGORY};
const InputFamily input_hour = {CALENDAR(hour), .type = INPUT_CATEGORY, .defaults = BIT(ROLE_KNOWN),
                                .suits = is_intraday};
const InputFamily input_minute = {CALENDAR(minute), .type = INPUT_CATEGORY};
const InputFamily input_time_index = {CALENDAR(time_index), .type = INPUT_REAL, .fixed_type = true};
