#include "data/target/derive.h"

#include "base/macros.h"
#include "base/memory.h"
#include "data/averages.h"

/* A price jumps if it moves by a split's worth (3 for 2 is 0.405) that is also far out of its
 * habit. Any series jumps if it moves absurdly far out of it, as after a frozen stretch. */
#define SPLIT_SIZED 0.336
#define UNUSUAL 8
#define ABSURD 40

#define LEAST_VOLATILITY 1e-7
#define LEAST_SHARE_OF_SLOW 0.05
#define INPUT_LIMIT 20

/* Bars with no restart among them, and room for working on them. */
typedef struct Run {
    const Panel *panel;
    const PanelSymbol *symbol;
    const SymbolFit *fit;
    Bar *bars;
    int64_t count;
    double *held, *change, *first, *second, *scratch;
} Run;

enum { RUN_ARRAYS = 5 };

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

/* held is the level less its profile, carried forward; change is a bar's move, less its profile. */
static void find_changes(const Run *r, bool is_price) {
    for (int64_t i = 0; i < r->count; i++) {
        r->held[i] = r->bars[i].level - (is_price ? 0 : r->fit->profile[r->bars[i].slot]);
        r->change[i] = r->held[i];
    }
    averages_carry(r->held, r->count, CARRY_BARS);
    for (int64_t i = 0; i < r->count; i++) {
        double profile = is_price ? r->fit->profile[r->bars[i].slot] : 0;
        r->change[i] =
            i ? (r->change[i] - r->held[i - 1]) * (profile != 0 ? exp(-profile) : 1) : NAN;
    }
}

static void find_volatility(double *out, const Run *r, Decay decay) {
    for (int64_t i = 0; i < r->count; i++) {
        out[i] = r->change[i] * r->change[i];
    }
    averages_decay(out, r->count, decay, r->scratch);
    for (int64_t i = 0; i < r->count; i++) {
        out[i] = sqrt(out[i]);
    }
}

static float as_input(double x) {
    return isnan(x) ? NAN : (float)CLAMP(x, -INPUT_LIMIT, INPUT_LIMIT);
}

static void derive_price(const Run *r) {
    find_volatility(r->first, r, FAST_DECAY);
    find_volatility(r->second, r, SLOW_DECAY);
    for (int64_t i = 0; i < r->count; i++) {
        Bar *bar = &r->bars[i];
        double slow = MAX(r->second[i], LEAST_VOLATILITY);
        double least = MAX(LEAST_SHARE_OF_SLOW * slow, LEAST_VOLATILITY);
        bar->unit = isnan(r->first[i]) ? NAN : (float)MAX(r->first[i], least);
        bar->inputs[0] = i > 4 ? as_input(r->change[i] / bar[-1].unit) : NAN;
        bar->inputs[1] = as_input(log(bar->unit / slow));
    }
}

static void derive_level(const Run *r) {
    bool known = r->symbol->number >= 0;
    memcpy(r->first, r->held, sizeof *r->held * (size_t)r->count);
    averages_decay(r->first, r->count, SLOW_DECAY, r->scratch);
    if (!known) {
        find_volatility(r->second, r, SLOW_DECAY);
    }
    for (int64_t i = 0; i < r->count; i++) {
        Bar *bar = &r->bars[i];
        double least = 1e-9 * fabs(r->held[i]) + 1e-30;
        bar->unit = (float)(known ? r->fit->change : r->second[i] < least ? least : r->second[i]);
        bar->week = (float)(r->held[i] - averages_mean(r->held, i, 5));
        bar->month = (float)(r->held[i] - averages_mean(r->held, i, 22));
        bar->slow = (float)(r->held[i] - r->first[i]);
        bar->inputs[0] = as_input(bar->month / bar->unit);
        bar->inputs[1] = as_input((bar->slow - bar->month) / bar->unit);
        if (!r->panel->job->target.anchor) {
            Scaler scaler = target_scaler(r->panel, r->symbol, bar - r->panel->bars);
            double level = r->held[i] + r->fit->profile[bar->slot];
            bar->inputs[0] = as_input((level - scaler.mean) / scaler.deviation);
        }
    }
}

static void flag(const Run *r, Notes *notes) {
    TargetKind kind = r->panel->job->target.kind;
    for (int64_t i = 1, unchanged = 0; i < r->count; i++) {
        Bar *bar = &r->bars[i];
        double move = fabs(bar->level - r->held[i - 1]);
        double surprise = i > WARM_UP_BARS ? fabs(r->change[i]) / bar[-1].unit : NAN;
        unchanged = bar->level == bar[-1].level ? unchanged + 1 : 0;
        bar->flat = kind != TARGET_VALUE && unchanged >= WARM_UP_BARS - 1;
        bar->jump = surprise > ABSURD ||
                    (kind == TARGET_PRICE && move > SPLIT_SIZED && !(surprise <= UNUSUAL));
        if (bar->jump && notes->jumps++ == 0) {
            notes->first_jump = r->panel->times[bar - r->panel->bars];
        }
        notes->flat += bar->flat;
    }
}

int64_t target_run_end(const Panel *panel, int64_t row, int64_t end) {
    while (++row < end && panel->bars[row].age > 1) {
    }
    return row;
}

bool target_derive(Panel *p, Error *error) {
    bool is_price = p->job->target.kind == TARGET_PRICE;
    int64_t n = p->longest;
    double *room = NULL;
    if (!MEMORY_NEW(room, RUN_ARRAYS * n, error)) {
        return false;
    }
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        Run run = {p,    s,        panel_fit(p, s), NULL,         0,
                   room, room + n, room + 2 * n,    room + 3 * n, room + 4 * n};
        find_ages(p, s);
        s->notes.jumps = s->notes.flat = 0;
        for (int64_t row = s->first; row < s->first + s->count; row += run.count) {
            run.bars = p->bars + row;
            run.count = target_run_end(p, row, s->first + s->count) - row;
            find_changes(&run, is_price);
            (is_price ? derive_price : derive_level)(&run);
            flag(&run, &s->notes);
        }
    }
    free(room);
    return true;
}

Scaler target_scaler(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    const SymbolFit *fit = panel_fit(panel, symbol);
    const Bar *bar = &panel->bars[row];
    if (symbol->number >= 0) {
        return fit->level;
    }
    return (Scaler){bar->level - fit->profile[bar->slot] - bar->slow,
                    bar->unit * fit->level.deviation / fit->change};
}
