#include "data/baseline/fitting.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "data/baseline/frames.h"
#include "data/baseline/residuals.h"
#include "data/target/derive.h"

enum {
    SPARE_BARS = 10,    /* beyond one window, for a symbol to be trained on */
    PROFILE_PRIOR = 20, /* bars' worth of belief that a slot is like any other */
};

static void fit_scale(SymbolFit *own, const Bar *bars, int64_t count) {
    double present = 0;
    double mean = 0;
    double squares = 0;
    double changes = 0;
    double change_squares = 0;
    own->never_negative = true;
    for (int64_t i = 0; i < count; i++) {
        bool across_jump = bars[i].held_back || (i && bars[i - 1].held_back);
        double change = i && !across_jump ? bars[i].level - bars[i - 1].level : NAN;
        if (!isnan(bars[i].level) && !bars[i].held_back) {
            own->never_negative &= bars[i].level >= 0;
            double off = bars[i].level - mean;
            mean += off / ++present;
            squares += off * (bars[i].level - mean);
        }
        changes += !isnan(change);
        change_squares += isnan(change) ? 0 : change * change;
    }
    double least = 1e-9 * fabs(mean) + 1e-12;
    own->level = (Scaler){mean, MAX(sqrt(squares / present), least)};
    own->change = MAX(sqrt(change_squares / MAX(changes, 1)), least);
}

static bool has_enough(const Panel *p, const PanelSymbol *s, int64_t end) {
    int64_t present = 0;
    for (int64_t row = s->first; row < end; row++) {
        present += !isnan(p->bars[row].level);
    }
    return present >= MAX(p->job->lookback, WARM_UP_BARS) + SPARE_BARS;
}

/* The pooled `change` is 1, and its deviation is in such changes. */
static void pool_scales(Fit *fit, double *scratch) {
    int count = fit->symbols.count;
    for (int i = 0; i < count; i++) {
        scratch[i] = fit->by_symbol[i].level.deviation / fit->by_symbol[i].change;
        fit->pooled.gap_limit = MAX(fit->pooled.gap_limit, fit->by_symbol[i].gap_limit);
    }
    fit->pooled.gap_limit = MAX(fit->pooled.gap_limit, DAY);
    fit->pooled.level = (Scaler){0, count ? quantile_of(scratch, count, 0.5) : 1};
    fit->pooled.change = 1;
}

/* The scales come after the gap limits, since bad ticks are found with those. */
static bool choose_symbols(Fit *fit, Panel *p, Time until, Error *error) {
    int inherited = fit->symbols.count;
    double *scratch = NULL;
    bool ok = MEMORY_NEW(scratch, p->longest + p->symbol_count + fit->symbols.count, error);
    for (PanelSymbol *s = p->symbols; ok && s < p->symbols + p->symbol_count; s++) {
        int64_t end = panel_row_at(p, s, until);
        if (s->number >= 0 || !has_enough(p, s, end)) {
            continue;
        }
        SymbolFit *own = fit_add_symbol(fit, s->name, error);
        if ((ok = own != NULL)) {
            s->number = (int)(own - fit->by_symbol);
            own->gap_limit = calendar_gap_limit(p->times + s->first, end - s->first, scratch);
        }
    }
    ok = ok && target_screen(p, error);
    for (PanelSymbol *s = p->symbols; ok && s < p->symbols + p->symbol_count; s++) {
        if (s->number >= inherited) {
            fit_scale(&fit->by_symbol[s->number], p->bars + s->first,
                      panel_row_at(p, s, until) - s->first);
        }
    }
    if (ok) {
        pool_scales(fit, scratch);
    }
    free(scratch);
    return ok;
}

/* Moves the profile by what the bars, as derived with it, still show by time of day. */
static void refine_profile(SymbolFit *own, const Panel *p, int64_t first, int64_t end) {
    bool scales = p->fit->baseline->profile_scales;
    double sums[SLOT_COUNT] = {0};
    double counts[SLOT_COUNT] = {0};
    double total = 0;
    double count = 0;
    for (int64_t row = first; row < end; row++) {
        const Bar *bar = &p->bars[row];
        double x = scales ? fabsf(p->own_inputs[row].move) : p->distances[row].slow;
        if (panel_is_sample(p, row) && !isnan(x)) {
            sums[bar->slot] += x;
            counts[bar->slot]++;
            total += x;
            count++;
        }
    }
    for (int slot = 0; slot < SLOT_COUNT && count > 0 && (total > 0 || !scales); slot++) {
        double overall = total / count;
        double mean = (sums[slot] + PROFILE_PRIOR * overall) / (counts[slot] + PROFILE_PRIOR);
        own->profile[slot] += scales ? log(mean / overall) : mean - overall;
    }
}

static bool fit_profiles(Fit *fit, Panel *p, Time until, Error *error) {
    /* A price's volatility follows the time of day until the profile takes that out of it. */
    int rounds = fit->baseline->profile_scales ? 2 : 1;
    bool ok = target_derive(p, error);
    while (ok && interval_is_intraday(fit->interval) && rounds-- > 0) {
        for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
            if (s->number >= 0) {
                refine_profile(&fit->by_symbol[s->number], p, s->first, panel_row_at(p, s, until));
            }
        }
        /* A value's profile is in its own unit, which says nothing of a new symbol's. */
        for (int slot = 0; slot < SLOT_COUNT && !p->kind->own_unit; slot++) {
            fit->pooled.profile[slot] = 0;
            for (int i = 0; i < fit->symbols.count; i++) {
                fit->pooled.profile[slot] += fit->by_symbol[i].profile[slot] / fit->symbols.count;
            }
        }
        ok = target_derive(p, error);
    }
    return ok;
}

static void frames_of_naive(Frame *frames, const Panel *panel, const PanelSymbol *symbol,
                            int64_t row) {
    for (int h = 0; h < panel->job->horizon; h++) {
        frames[h] = frame_of_naive(panel, symbol, row);
    }
}

bool baseline_fit(Fit *fit, Panel *panel, Time until, Error *error) {
    if (!choose_symbols(fit, panel, until, error) || !fit_profiles(fit, panel, until, error)) {
        return false;
    }
    if (fit->baseline->fit && !fit->baseline->fit(fit, panel, until, error)) {
        return false;
    }
    return residuals_quantiles(fit->baseline_quantiles, NULL, frames_as_they_came, panel, until,
                               error) &&
           residuals_quantiles(fit->naive_quantiles, NULL, frames_of_naive, panel, until, error);
}
