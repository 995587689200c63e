/* How far a job looks back and ahead, and from which bars. */
#include <string.h>

#include "base/log.h"
#include "base/zone.h"
#include "config/job.h"
#include "data/init/suggestion.h"

enum { USUAL_LOOKBACK = 16 };

/* The usual lookback would leave a short history without a window to validate on. */
static bool choose_lookback(Suggestion *s, Error *error) {
    int64_t bars = s->specimen.length;
    if (bars >= 5 * (int64_t)USUAL_LOOKBACK) {
        return true;
    }
    log_info("the longest series has only %d bars, so the lookback is shorter than usual",
             (int)bars);
    return settings_put(s->job, "lookback", json_integer(MAX(bars / 5, 1)), error);
}

static bool ends_with_day(bool *ends, const Suggestion *s, Error *error) {
    const GArray *times = s->specimen.times;
    Zone zone = {0};
    if (!zone_load(&zone, json_text_at(s->job, "data.timezone", "UTC"), error)) {
        return false;
    }
    Time end = g_array_index(times, Time, times->len - 1) + s->specimen.interval;
    *ends = time_of_day(zone_to_local(&zone, end)) == 0;
    zone_free(&zone);
    return true;
}

/* An auction sets a whole day's prices at once, so the one useful forecast is of the next day. Its
 * table has a price with a daily shape and no range; and ends with a day, or holds forecasts. */
static bool choose_day_ahead(Suggestion *s, Error *error) {
    bool is_price = s->target->sense.meaning == MEANS_CLOSE ||
                    strstr(heading_fold(s->target->name).text, "price");
    bool has_forecasts = schema_named(&s->schema, "*forecast* *day_ahead* *dayahead* *prognos*");
    bool is_whole = false;
    if (!s->is_seasonal || !is_price || DAY / s->specimen.interval > MAX_HORIZON) {
        return true;
    }
    if (!ends_with_day(&is_whole, s, error)) {
        return false;
    }
    if (!is_whole && !has_forecasts) {
        return true;
    }
    int horizon = (int)(DAY / s->specimen.interval);
    char origin[sizeof "HH:MM"];
    g_strlcpy(origin, time_format(DAY - s->specimen.interval, false).text + strlen("1970-01-01 "),
              sizeof origin);
    log_info("these look like day-ahead prices, so the next day's %d bars are forecast from the "
             "bar at %s",
             horizon, origin);
    return settings_put(s->job, "horizon", json_integer(horizon), error) &&
           settings_put(s->job, "origins", json_pack("[s]", origin), error);
}

bool suggest_steps(Suggestion *s, Error *error) {
    return choose_lookback(s, error) && choose_day_ahead(s, error);
}
