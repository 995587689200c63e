#include "data/future.h"

#include <glib.h>

#include "data/inputs/inputs.h"
#include "data/seasons.h"

enum { GAP_MEMORY = 512 };

Future future_create(const Panel *panel) {
    int horizon = panel->job->horizon;
    return (Future){.times = g_new(Time, horizon),
                    .seasons = g_new(float, horizon),
                    .known = g_new0(float, horizon *fit_count_role(panel->fit, ROLE_KNOWN))};
}

void future_free(Future *future) {
    g_free(future->times);
    g_free(future->seasons);
    g_free(future->known);
}

/* Whether the row after `row` comes no more than twice as late as some recent bar did. */
static bool follows_on(const Panel *p, const PanelSymbol *s, int64_t row, int64_t origin) {
    Time gap = p->times[row + 1] - p->times[row];
    for (int64_t before = origin; before > MAX(origin - GAP_MEMORY, s->first); before--) {
        if (gap <= 2 * (p->times[before] - p->times[before - 1])) {
            return true;
        }
    }
    return origin == s->first || gap <= 2 * p->fit->interval;
}

static bool needs_rows(const Fit *fit) {
    for (int i = seasons_first_known(fit); i < fit->feature_count; i++) {
        if (fit->features[i].family->needs_rows) {
            return true;
        }
    }
    return false;
}

int future_times(Time *times, int steps, const Panel *p, const PanelSymbol *s, int64_t row) {
    int from_rows = 0;
    if (p->source->reads_ahead || needs_rows(p->fit)) {
        int64_t last = s->first + s->count + s->ahead - 1;
        while (from_rows < steps && row + from_rows < last &&
               follows_on(p, s, row + from_rows, row)) {
            times[from_rows] = p->times[row + from_rows + 1];
            from_rows++;
        }
    }
    if (from_rows < steps) {
        const Time *times_of_rows = panel_all_times(p, s);
        int64_t count = s->earlier + row + from_rows - s->first + 1;
        calendar_next(times + from_rows, steps - from_rows, &s->calendar, times_of_rows, count);
    }
    return from_rows;
}

/* A day has 23 to 25 hours, so a day's rows may end two hours short of a day's horizon. */
static bool overruns_the_day(const Future *future, const Panel *p, int from_rows) {
    int missing = p->job->horizon - from_rows;
    if (p->job->origins.count == 0 || from_rows == 0 || missing == 0 ||
        missing * p->fit->interval > 2 * HOUR) {
        return false;
    }
    Time local = zone_to_local(&p->calendar.zone, future->times[from_rows]);
    return local == time_midnight(local);
}

bool future_fill(const Future *future, const Panel *p, const PanelSymbol *symbol, int64_t row) {
    const Fit *fit = p->fit;
    int horizon = p->job->horizon;
    int first = seasons_first_known(fit);
    int count = fit->feature_count - first;
    int from_rows = future_times(future->times, horizon, p, symbol, row);
    bool overruns = overruns_the_day(future, p, from_rows);
    bool is_whole = true;
    for (int h = 0; h < horizon; h++) {
        Time time = future->times[h];
        float *known = future->known + (int64_t)h * count;
        for (int i = 0; i < count; i++) {
            const InputFamily *family = fit->features[first + i].family;
            if (h < from_rows) {
                known[i] = panel_input(p, row + h + 1, first + i);
            } else if (family->needs_rows && overruns) {
                known[i] = panel_input(p, row + from_rows, first + i);
            } else if (family->needs_rows || family->stage == STAGE_FORECASTER) {
                known[i] = 0;
            } else {
                known[i] = inputs_at(p, symbol, first + i, time);
            }
        }
        is_whole &= h < from_rows ? !(p->bars[row + h + 1].marks & MARK_UNFILLED) : overruns;
        int slot = calendar_slot(&p->calendar, time, h > 0 ? future->times[h - 1] : p->times[row]);
        future->seasons[h] = seasons_of(p, symbol, slot, known);
    }
    return is_whole || !needs_rows(fit);
}

static Time next_origin(const Panel *p, const PanelSymbol *s) {
    int steps = p->job->origins.count > 0 ? (int)MIN(DAY / p->fit->interval + 1, DAY) : 1;
    Time *times = g_new0(Time, steps + 1);
    future_times(times, steps, p, s, panel_last_row(s));
    int step = 0;
    while (step + 1 < steps && !calendar_is_origin(&p->calendar, p->job, times[step])) {
        step++;
    }
    Time next = times[step];
    g_free(times);
    return next;
}

Time future_due(const Panel *panel, const PanelSymbol *symbol, const Zone *zone) {
    Time next = next_origin(panel, symbol);
    Time interval = panel->fit->interval;
    if (interval_is_intraday(interval) || interval > 2 * DAY) {
        return next + interval;
    }
    return zone_to_utc(zone, time_midnight(zone_to_local(&panel->calendar.zone, next)) + DAY / 2);
}
