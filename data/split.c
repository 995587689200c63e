#include "data/split.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "data/baseline/frames.h"

#define LABEL_LIMIT 1e4

/* The place in the grid where a part starts, given where the next one does. */
static int64_t start_of(const Panel *p, Cut cut, int64_t next) {
    if (cut.kind == CUT_SHARE) {
        return next - llround(cut.value * (double)p->grid_count);
    }
    Time end = next < p->grid_count ? p->grid[MAX(next, 0)] : p->grid[next - 1] + 1;
    return times_before(p->grid, p->grid_count,
                        cut.kind == CUT_DATE ? (Time)cut.value : end - (Time)cut.value);
}

bool split_choose(Split *split, const Panel *p, Error *error) {
    Cut first = p->job->split.validation;
    Cut second = p->job->split.test;
    int64_t test = start_of(p, second, p->grid_count);
    /* Two shares are rounded as one, so that a new bar never moves the first cut back. */
    int64_t validation =
        first.kind == CUT_SHARE && second.kind == CUT_SHARE
            ? start_of(p, (Cut){.kind = CUT_SHARE, .value = first.value + second.value},
                       p->grid_count)
            : start_of(p, first, test);
    const char *empty = test >= p->grid_count ? "test"
                        : validation >= test  ? "validation"
                        : validation <= 0     ? "training"
                                              : NULL;
    if (empty) {
        return error_input(error,
                           "the split leaves no %s dates, as the data runs from %s to %s; "
                           "change split, or add history",
                           empty, time_brief(p->grid[0]).text,
                           time_brief(p->grid[p->grid_count - 1]).text);
    }
    *split = (Split){p->grid[validation], p->grid[test]};
    return true;
}

static bool has_outcome(const Panel *p, int64_t row, int64_t end) {
    for (int step = 1; step <= p->job->horizon; step++) {
        if (!isnan(panel_outcome(p, row, step, end))) {
            return true;
        }
    }
    return false;
}

bool origins_add(Origins *origins, int64_t first, int64_t end, Error *error) {
    if (!MEMORY_RESERVE(origins->rows, origins->capacity, origins->count + MAX(end - first, 0),
                        error)) {
        return false;
    }
    for (int64_t row = first; row < end; row++) {
        origins->rows[origins->count++] = (int32_t)row;
    }
    return true;
}

int64_t origins_before(const Origins *origins, int64_t row) {
    int64_t low = 0;
    for (int64_t high = origins->count; low < high;) {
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

bool split_origins(Origins *origins, const Panel *p, Time from, Time until, Error *error) {
    *origins = (Origins){0};
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = panel_row_at(p, s, until);
        for (int64_t row = panel_row_at(p, s, from); row < end; row++) {
            if (!panel_has_window(p, row) || !panel_is_sample(p, row) ||
                !has_outcome(p, row, end)) {
                continue;
            }
            if (!origins_add(origins, row, row + 1, error)) {
                return false;
            }
        }
    }
    return true;
}

void origins_thin(Origins *origins, int64_t most) {
    if (origins->count <= most) {
        return;
    }
    /* A place within each stretch by the golden ratio, so as not to keep meeting one weekday. */
    double stretch = (double)origins->count / (double)most;
    for (int64_t i = 0; i < most; i++) {
        int64_t first = (int64_t)((double)i * stretch);
        double within = fmod((double)i * 0.6180339887498949, 1) * floor(stretch);
        origins->rows[i] = origins->rows[first + (int64_t)within];
    }
    origins->count = most;
}

void split_labels(float *labels, Time *last, const Panel *p, const Origins *origins, Time until) {
    int horizon = p->job->horizon;
    const PanelSymbol *symbol = NULL;
    int64_t end = 0;
    Frame frames[MAX_HORIZON];
    for (int64_t i = 0; i < origins->count; i++) {
        int64_t row = origins->rows[i];
        if (row >= end) {
            symbol = panel_symbol_of(p, row);
            end = panel_row_at(p, symbol, until);
        }
        frames_of_baseline(frames, p, symbol, row, NULL);
        for (int h = 0; h < horizon; h++) {
            Frame frame = frame_of_network(p, symbol, row, h, frames[h]);
            double z = (panel_outcome(p, row, h + 1, end) - frame.center) / frame.scale;
            labels[i * horizon + h] = isnan(z) ? NAN : (float)CLAMP(z, -LABEL_LIMIT, LABEL_LIMIT);
            *last = isnan(z) ? *last : MAX(*last, p->times[row + h + 1]);
        }
    }
}
