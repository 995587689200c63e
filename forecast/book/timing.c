#include "forecast/book/timing.h"

#include "base/macros.h"

Time timing_last_position(const Panel *p, Time origin) {
    if (interval_is_intraday(p->fit->interval)) {
        return origin + p->fit->interval - 1;
    }
    return time_midnight(zone_to_local(&p->calendar.zone, origin)) + DAY - 1;
}

Time timing_last_bar(const Panel *p, Time position) {
    if (interval_is_intraday(p->fit->interval)) {
        return position;
    }
    return zone_to_utc(&p->calendar.zone, time_midnight(position) + DAY) - 1;
}

Time timing_most_behind(const Fit *fit) {
    return MAX(2 * WEEK, 2 * fit->interval);
}
