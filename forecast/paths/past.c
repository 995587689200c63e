#include "forecast/paths/past.h"

#include "data/screen/changes.h"

enum { DOUBTED = MARK_JUMP | MARK_REVERTS | MARK_FROZEN, MOST_PASSED_OVER = 5 };

bool past_residuals(float *residuals, int steps, const Model *model, const Panel *p,
                    const PanelSymbol *symbol, int64_t row) {
    if (!p->bars[row].is_origin || !panel_has_baseline(p, row) || p->bars[row].marks & DOUBTED) {
        return false;
    }
    const Members *members = model->members;
    PastOrigin past;
    Frame frames[MAX_HORIZON];
    member_frames(frames, members->regression, origin_in_the_past(&past, members, p, symbol, row));
    for (int h = 0; h < steps; h++) {
        residuals[h] = (float)frame_score(frames[h], panel_outcome(p, row, h + 1, row + steps + 1));
        if (!isfinite(residuals[h]) || p->bars[row + h + 1].marks & DOUBTED) {
            return false;
        }
    }
    return true;
}

double past_return(const Panel *p, int64_t row) {
    return isnan(p->bars[row].change) ? 0 : expm1((double)p->bars[row].change);
}

static bool is_sound(const Panel *p, int64_t row, int64_t last) {
    return !isnan(panel_outcome(p, row, 0, last + 1));
}

double past_growth(bool *is_doubted, const Panel *p, const PanelSymbol *symbol, Time from,
                   int64_t row) {
    int64_t start = MIN(panel_row_at(p, symbol, from + 1) - 1, row);
    int64_t earliest = MAX(start - MOST_PASSED_OVER, symbol->first);
    while (start >= earliest && !is_sound(p, start, row)) {
        start--;
    }
    if (start < earliest) {
        return NAN;
    }
    double jumps = 0; /* bad ticks undo each other here */
    double level = p->bars[start].level;
    for (const Bar *bar = p->bars + start + 1; bar <= p->bars + row; bar++) {
        if (isnan(bar->level)) {
            continue;
        }
        if (bar->marks & (MARK_JUMP | MARK_REVERTS)) {
            jumps += bar->level - level;
        }
        level = bar->level;
    }
    *is_doubted = fabs(jumps) > SPLIT_SIZED;
    return exp(level - p->bars[start].level);
}
