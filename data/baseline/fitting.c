#include "data/baseline/fitting.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "data/baseline/frames.h"
#include "data/target/derive.h"

enum {
    SPARE_BARS = 10,    /* beyond one window, for a symbol to be trained on */
    PROFILE_PRIOR = 20, /* bars' worth of belief that a slot is like any other */
    MOST_QUANTILE_SAMPLES = 1 << 22,
};

static void fit_scale(SymbolFit *own, const Bar *bars, int64_t count) {
    double present = 0;
    double mean = 0;
    double squares = 0;
    double changes = 0;
    double change_squares = 0;
    for (int64_t i = 0; i < count; i++) {
        double change = i ? bars[i].level - bars[i - 1].level : NAN;
        if (!isnan(bars[i].level)) {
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

static bool choose_symbols(Fit *fit, Panel *p, Time until, Error *error) {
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
            fit_scale(own, p->bars + s->first, end - s->first);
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
        double x = scales ? fabsf(bar->inputs[0]) : bar->slow;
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

/* Standardised outcomes: [baseline or naive, horizon, room], and how many each step has. */
typedef struct Samples {
    double *values;
    int64_t room, counts[MAX_HORIZON];
} Samples;

static void add_samples(Samples *samples, const Panel *p, const PanelSymbol *s, int64_t row,
                        int64_t end) {
    int horizon = p->job->horizon;
    Frame frames[MAX_HORIZON];
    Frame naive = frame_of_naive(p, s, row);
    frames_of_baseline(frames, p, s, row, NULL);
    for (int h = 0; h < horizon; h++) {
        double outcome = panel_outcome(p, row, h + 1, end);
        if (!isnan(outcome)) {
            double *at = samples->values + h * samples->room + samples->counts[h]++;
            at[0] = (outcome - frames[h].center) / frames[h].scale;
            at[horizon * samples->room] = (outcome - naive.center) / naive.scale;
        }
    }
}

static bool fit_quantiles(Fit *fit, const Panel *p, Time until, Error *error) {
    int horizon = fit->horizon;
    int64_t stride = CEIL_DIV(p->rows * horizon, MOST_QUANTILE_SAMPLES);
    while (stride % 2 == 0 || stride % 3 == 0 || stride % 5 == 0 || stride % 7 == 0) {
        stride++; /* so that it does not keep meeting one hour or one weekday */
    }
    Samples samples = {.room = p->rows / stride + p->symbol_count + 1};
    if (!MEMORY_NEW(samples.values, 2 * samples.room * horizon, error)) {
        return false;
    }
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = s->number < 0 ? s->first : panel_row_at(p, s, until);
        for (int64_t row = s->first; row < end; row += stride) {
            if (panel_is_sample(p, row)) {
                add_samples(&samples, p, s, row, end);
            }
        }
    }
    for (int i = 0; i < horizon * fit->quantile_count; i++) {
        int h = i / fit->quantile_count;
        double level = p->job->quantiles.levels[i % fit->quantile_count];
        double *values = samples.values + h * samples.room;
        fit->baseline_quantiles[i] = quantile_of(values, samples.counts[h], level);
        fit->naive_quantiles[i] =
            quantile_of(values + horizon * samples.room, samples.counts[h], level);
    }
    free(samples.values);
    return true;
}

bool baseline_fit(Fit *fit, Panel *panel, Time until, Error *error) {
    if (!choose_symbols(fit, panel, until, error) || !fit_profiles(fit, panel, until, error)) {
        return false;
    }
    if (fit->baseline->fit && !fit->baseline->fit(fit, panel, until, error)) {
        return false;
    }
    return fit_quantiles(fit, panel, until, error);
}
