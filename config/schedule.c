#include "config/schedule.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"

static bool read_span_or_bar(void *field, const Setting *setting, json_t *value, Error *error) {
    if (json_is_string(value) && strcmp(json_string_value(value), "bar") == 0) {
        *(double *)field = FORECAST_EVERY_BAR;
        return true;
    }
    return setting_span.read(field, setting, value, error);
}

const SettingType setting_span_or_bar = {
    .read = read_span_or_bar,
    .expected = "\"bar\", or a span such as \"30s\" or \"15m\"",
    .schema = "{\"type\": \"string\", \"pattern\": \"^(bar|[0-9.]+(ms|s|m|h|d|w|y))$\"}",
};

const char *schedule_zone_name(const Job *job) {
    return job->schedule.timezone ? job->schedule.timezone : job->data.timezone;
}

double schedule_next_multiple(double every, double after) {
    return every > 0 ? (floor(after / every) + 1) * every : INFINITY;
}

double schedule_next(const Job *job, const Zone *zone, double after) {
    if (!job->schedule.at) {
        return schedule_next_multiple(job->schedule.every, after);
    }
    for (Time day = time_midnight(zone_to_local(zone, (Time)after)) - DAY;; day += DAY) {
        double due = (double)zone_to_utc(zone, day + job->schedule.at - 1);
        if (due > after && (!job->schedule.days || job->schedule.days & BIT(time_weekday(day)))) {
            return due;
        }
    }
}

bool schedule_take_tick(double *last, const Job *job, const Zone *zone, double now) {
    bool due = schedule_next(job, zone, *last) <= now;
    if (due || *last - now > (job->schedule.at ? (double)DAY : job->schedule.every)) {
        *last = now;
    }
    return due;
}
