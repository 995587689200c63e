#include "data/lateness.h"

#include <glib.h>

#include "base/sorted.h"
#include "data/future.h"

#define MOST_LATE 0.25
enum { EXCUSED_BARS = 2, RECENT_BARS = 500, LEAST_CLOSURES = 4 };

static bool has_bar(const Panel *p, const PanelSymbol *s, Time time) {
    const Time *times = panel_all_times(p, s);
    int64_t at = times_before(times, s->earlier + s->count, time);
    return at < s->earlier + s->count && times[at] == time;
}

/* Counts the recent times at which it missed a bar that others had, and that it had a week before.
 */
static bool has_closures(const Panel *p, const PanelSymbol *s, int64_t last) {
    int closures = 0;
    int64_t first = MAX(last - RECENT_BARS, s->first);
    int64_t at = times_before(p->grid, p->grid_count, p->times[first]);
    for (int64_t row = first; row < last && closures < LEAST_CLOSURES; row++) {
        bool was_closed = false;
        for (at++; p->grid[at] < p->times[row + 1]; at++) {
            was_closed = was_closed || has_bar(p, s, p->grid[at] - WEEK);
        }
        closures += was_closed;
    }
    return closures >= LEAST_CLOSURES;
}

Time lateness_due_at(const Panel *panel, const PanelSymbol *symbol, int64_t last, Time newest) {
    Time times[1 + EXCUSED_BARS];
    future_times(times, COUNT_OF(times), panel, symbol, last);
    bool is_behind = times[0] <= newest;
    return is_behind && has_closures(panel, symbol, last) ? times[EXCUSED_BARS] : times[0];
}

Time lateness_due(const Panel *panel, const PanelSymbol *symbol) {
    return lateness_due_at(panel, symbol, panel_last_row(symbol),
                           panel->grid[panel->grid_count - 1]);
}

Time lateness_of_market(const Dataset *dataset) {
    const Panel *panel = &dataset->panel;
    double *due = g_new(double, panel->symbol_count);
    int64_t count = 0;
    for (const PanelSymbol *s = panel->symbols; s < panel->symbols + panel->symbol_count; s++) {
        if (s->number >= 0 && dataset_is_active(dataset, s)) {
            due[count++] = (double)lateness_due(panel, s);
        }
    }
    sort_doubles(due, count);
    Time time = count > 0 ? (Time)due[(int64_t)(MOST_LATE * (double)count)] : TIME_MAX;
    g_free(due);
    return time;
}
