#include "data/target/derive.h"

#include "base/macros.h"
#include "base/memory.h"
#include "data/target/stretch.h"

/* A price jumps if it moves by a split's worth that is also far out of its habit. Any series jumps
 * if it moves absurdly far out of it, as after a frozen stretch. */
#define UNUSUAL 8
#define ABSURD 40

enum { STRETCH_ARRAYS = 5 };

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
        s->held[i] = s->bars[i].level - (scales ? 0 : s->fit->profile[s->bars[i].slot]);
        s->change[i] = s->held[i];
    }
    averages_carry(s->held, s->count, CARRY_BARS);
    for (int64_t i = 0; i < s->count; i++) {
        double profile = scales ? s->fit->profile[s->bars[i].slot] : 0;
        s->change[i] =
            i ? (s->change[i] - s->held[i - 1]) * (profile != 0 ? exp(-profile) : 1) : NAN;
    }
}

static void flag(const Stretch *s, Notes *notes) {
    const TargetKind *kind = s->panel->kind;
    for (int64_t i = 1, unchanged = 0; i < s->count; i++) {
        Bar *bar = &s->bars[i];
        double surprise = i > WARM_UP_BARS ? fabs(s->change[i]) / bar[-1].unit : NAN;
        bool like_split =
            kind->split_sized > 0 && fabs(bar->level - s->held[i - 1]) > kind->split_sized;
        unchanged = bar->level == bar[-1].level ? unchanged + 1 : 0;
        bar->flat = !kind->may_rest && unchanged >= WARM_UP_BARS - 1;
        bar->jump = surprise > ABSURD || (like_split && !(surprise <= UNUSUAL));
        if (bar->jump && notes->jumps++ == 0) {
            notes->first_jump = s->panel->times[bar - s->panel->bars];
        }
        notes->flat += bar->flat;
    }
}

bool target_derive(Panel *p, Error *error) {
    int64_t n = p->longest;
    double *room = NULL;
    if (!MEMORY_NEW(room, STRETCH_ARRAYS * n, error)) {
        return false;
    }
    Stretch stretch = {.panel = p,
                       .held = room,
                       .change = room + n,
                       .first = room + 2 * n,
                       .second = room + 3 * n,
                       .scratch = room + 4 * n};
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        stretch.symbol = s;
        stretch.fit = panel_fit(p, s);
        find_ages(p, s);
        s->notes.jumps = s->notes.flat = 0;
        for (int64_t row = s->first; row < s->first + s->count; row += stretch.count) {
            stretch.bars = p->bars + row;
            stretch.count = panel_stretch_end(p, row, s->first + s->count) - row;
            find_changes(&stretch);
            p->fit->baseline->derive(&stretch);
            flag(&stretch, &s->notes);
        }
    }
    free(room);
    return true;
}
