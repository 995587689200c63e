#include "data/target/derive.h"

#include "base/macros.h"
#include "base/memory.h"
#include "data/parts.h"
#include "data/target/squares.h"
#include "data/target/ticks.h"

enum { STRETCH_ARRAYS = 7, NEGATIVE_BARS = 512, MOST_RESTING_BARS = 512 };

static void find_ages(Panel *p, PanelSymbol *symbol) {
    Time limit = panel_fit(p, symbol)->gap_limit;
    Notes *notes = &symbol->notes;
    notes->gaps = 0;
    for (int64_t i = 0; i < symbol->count + symbol->ahead; i++) {
        int64_t row = symbol->first + i;
        Time gap = i ? p->times[row] - p->times[row - 1] : 0;
        p->bars[row].age = i == 0 || gap > limit ? 1 : p->bars[row - 1].age + 1;
        p->bars[row].slot =
            (uint8_t)calendar_slot(&p->calendar, p->times[row], p->times[row] - gap);
        if (gap > limit && i < symbol->count) {
            notes->gaps++;
            notes->gap_end = gap > notes->longest_gap ? p->times[row] : notes->gap_end;
            notes->longest_gap = MAX(notes->longest_gap, gap);
        }
    }
}

static void find_changes(const Stretch *s) {
    bool scales = s->panel->fit->baseline->profile_scales;
    for (int64_t i = 0; i < s->count; i++) {
        s->bars[i].held_back = false;
    }
    stretch_hold(s->held, s->bars, s->count, s->panel->fit, s->fit);
    for (int64_t i = 0; i < s->count; i++) {
        double profile = scales ? s->fit->profile[s->bars[i].slot] : 0;
        s->change[i] = i && !isnan(s->bars[i].level)
                           ? (s->held[i] - s->held[i - 1]) * (profile != 0 ? exp(-profile) : 1)
                           : NAN;
    }
}

static void screen(const Stretch *s) {
    ticks_screen(s->change, s->marks, s->count, s->panel->kind->split_sized, s->scratch);
    for (int64_t i = 0, negative = -NEGATIVE_BARS; i < s->count; i++) {
        Bar *bar = &s->bars[i];
        negative = bar->level < 0 ? i : negative;
        bar->floored = s->panel->kind->own_unit && i - negative >= NEGATIVE_BARS &&
                       (s->fit->never_negative || s->symbol->number < 0);
        bar->held_back = s->marks[i] == TICK_HELD_BACK;
        bar->reverts = s->marks[i] == TICK_REVERTS;
        bar->change = (float)s->change[i];
    }
    stretch_hold(s->held, s->bars, s->count, s->panel->fit, s->fit);
}

/* As models of format 1 find them, after the jump has entered their running figures. */
static bool is_unscreened_jump(const Stretch *s, int64_t i) {
    double split_sized = s->panel->kind->split_sized;
    double surprise = i > WARM_UP_BARS ? fabs(s->change[i]) / s->bars[i - 1].unit : NAN;
    bool like_split = split_sized > 0 && fabs(s->bars[i].level - s->held[i - 1]) > split_sized;
    return surprise > TICK_ABSURD || (like_split && !(surprise <= TICK_UNUSUAL));
}

static void flag(const Stretch *s, Notes *notes) {
    const TargetKind *kind = s->panel->kind;
    bool screened = s->panel->fit->screened;
    for (int64_t i = 1, unchanged = 0; i < s->count; i++) {
        Bar *bar = &s->bars[i];
        unchanged = bar->level == bar[-1].level ? unchanged + 1 : 0;
        bool never_moved = screened && unchanged >= MIN(i, MOST_RESTING_BARS);
        bar->flat = (!kind->may_rest || never_moved) && unchanged >= WARM_UP_BARS - 1;
        bar->jump = screened ? bar->held_back : is_unscreened_jump(s, i);
        if (bar->jump && notes->jumps++ == 0) {
            notes->first_jump = s->panel->times[bar - s->panel->bars];
        }
        notes->flat += bar->flat;
    }
}

static void derive_stretch(const Stretch *s, Notes *notes) {
    find_changes(s);
    if (s->panel->fit->screened) {
        screen(s);
    }
    if (s->panel->squares) {
        squares_fill(s);
    }
    s->panel->fit->baseline->derive(s);
    flag(s, notes);
}

static void screen_stretch(const Stretch *s, Notes *notes) {
    (void)notes;
    find_changes(s);
    screen(s);
}

typedef void StretchWork(const Stretch *stretch, Notes *notes);

static bool visit(Panel *p, void *context, Error *error) {
    StretchWork *work = *(StretchWork **)context;
    int64_t n = p->longest;
    double *room = NULL;
    if (!MEMORY_NEW(room, (STRETCH_ARRAYS + 1) * n, error)) {
        return false;
    }
    Stretch stretch = {.panel = p,
                       .held = room,
                       .change = room + n,
                       .first = room + 2 * n,
                       .second = room + 3 * n,
                       .scratch = room + 4 * n,
                       .marks = (uint8_t *)(room + STRETCH_ARRAYS * n)};
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        stretch.symbol = s;
        stretch.fit = panel_fit(p, s);
        find_ages(p, s);
        s->notes.jumps = s->notes.flat = 0;
        for (int64_t row = s->first; row < s->first + s->count; row += stretch.count) {
            stretch.bars = p->bars + row;
            stretch.distances = p->distances + row;
            stretch.own_inputs = p->own_inputs + row;
            stretch.count = panel_stretch_end(p, row, s->first + s->count) - row;
            work(&stretch, &s->notes);
        }
    }
    free(room);
    return true;
}

bool target_screen(Panel *panel, Error *error) {
    return parts_run(panel, visit, &(StretchWork *){screen_stretch}, error);
}

bool target_derive(Panel *panel, Error *error) {
    return parts_run(panel, visit, &(StretchWork *){derive_stretch}, error);
}
