#include "data/split.h"

#include "base/macros.h"
#include "base/sorted.h"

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
