#include "data/origins.h"

#include <glib.h>

#include "base/sorted.h"

bool origins_mark(Panel *p, Error *error) {
    bool has_any = false;
    for (int64_t row = 0; row < p->rows - p->job->horizon; row++) {
        p->bars[row].is_origin = calendar_is_origin(&p->calendar, p->job, p->times[row]);
        has_any |= p->bars[row].is_origin;
    }
    return has_any ||
           error_input(
               error,
               "no bar is at a time of day in origins, in the zone %s; the last is at %s "
               "there",
               p->job->data.timezone,
               time_format(zone_to_local(&p->calendar.zone, p->grid[p->grid_count - 1]), false)
                   .text);
}

void origins_append(Origins *origins, int64_t row) {
    if (origins->count == origins->capacity) {
        origins->capacity += origins->capacity / 2 + 64;
        origins->rows = g_renew(int32_t, origins->rows, origins->capacity);
    }
    origins->rows[origins->count++] = (int32_t)row;
}

void origins_add(Origins *origins, const Panel *panel, int64_t first, int64_t end) {
    for (int64_t row = first; row < end; row++) {
        if (panel->bars[row].is_origin) {
            origins_append(origins, row);
        }
    }
}

static bool has_outcome(const Panel *p, int64_t row, int64_t end) {
    for (int step = 1; step <= p->job->horizon; step++) {
        if (!isnan(panel_outcome(p, row, step, end))) {
            return true;
        }
    }
    return false;
}

static Origins find_windows(const Panel *p, Time from, Time until, bool of_every_bar) {
    Origins origins = {0};
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = s->is_passed_over ? s->first : panel_row_at(p, s, until);
        for (int64_t row = panel_row_at(p, s, from); row < end; row++) {
            if ((of_every_bar || p->bars[row].is_origin) && panel_has_window(p, row) &&
                panel_is_sample(p, row) && has_outcome(p, row, end)) {
                origins_append(&origins, row);
            }
        }
    }
    return origins;
}

Origins origins_to_learn_from(const Panel *panel, Time from, Time until) {
    return find_windows(panel, from, until, panel->fit->trains_on_every_bar);
}

Origins origins_to_score(const Panel *panel, Time from, Time until) {
    return find_windows(panel, from, until, false);
}

int64_t origins_last(const Panel *panel, const PanelSymbol *symbol, int64_t end) {
    for (int64_t row = end - 1; row >= symbol->first; row--) {
        if (panel->bars[row].is_origin) {
            return row;
        }
    }
    return -1;
}

int64_t origins_before(const Origins *origins, int64_t row) {
    int64_t low = 0;
    int64_t high = origins->count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (origins->rows[middle] < row) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

int64_t origins_find(const Origins *origins, int64_t row) {
    int64_t at = origins_before(origins, row);
    return at < origins->count && origins->rows[at] == row ? at : -1;
}

void origins_thin(Origins *origins, int64_t most) {
    if (origins->count <= most) {
        return;
    }
    /* A place within each stride by the golden ratio, so as not to keep meeting one weekday. */
    double stride = (double)origins->count / (double)most;
    for (int64_t i = 0; i < most; i++) {
        int64_t first = (int64_t)((double)i * stride);
        double within = fmod((double)i * 0.6180339887498949, 1) * floor(stride);
        origins->rows[i] = origins->rows[first + (int64_t)within];
    }
    origins->count = most;
}

Origins origins_copy(const Origins *origins) {
    return (Origins){.rows =
                         g_memdup2(origins->rows, sizeof *origins->rows * (size_t)origins->count),
                     .count = origins->count,
                     .capacity = origins->count};
}

void origins_free(Origins *origins) {
    g_free(origins->rows);
    *origins = (Origins){0};
}
