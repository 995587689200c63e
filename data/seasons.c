/* Profiles and effects are fitted by backfitting: each round moves them by the mean of what the
 * bars, with the season taken out, still show. Effects are pooled over symbols, and shrunk by the
 * non-negative garrote (Breiman, 1995): times max(0, 1 - c (standard error / effect)^2). */
#include "data/seasons.h"

#include "data/columns/sweep.h"
#include "data/inputs/inputs.h"

#define MOST_EVENT_SHARE 0.34
#define GARROTE 2.0
enum {
    PROFILE_PRIOR = 20, /* bars' worth of belief that a slot is like any other */
    LEAST_OCCURRENCES = 5,
    EVENT_ROUNDS = 4,
};

static const float *known_at(const Panel *panel, int64_t row) {
    return panel->inputs + row * panel->fit->feature_count + seasons_first_known(panel->fit);
}

float seasons_of(const Panel *panel, const PanelSymbol *symbol, int slot, const float *known) {
    const Fit *fit = panel->fit;
    double season = panel_fit(panel, symbol)->profile[slot];
    for (const Event *e = fit->events; e < fit->events + fit->event_count; e++) {
        if (event_falls(e, fit, known)) {
            season += e->effects[slot];
        }
    }
    return (float)season;
}

void seasons_apply(Panel *p) {
    int first_known = seasons_first_known(p->fit);
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = s->first; row < s->first + s->count + s->ahead; row++) {
            const float *known = p->inputs + row * p->fit->feature_count + first_known;
            p->bars[row].season = seasons_of(p, s, p->bars[row].slot, known);
        }
    }
    sweep_keep(p);
}

static void find_events_of(Fit *fit, const Panel *p, int input, Time until) {
    int values = inputs_is_flag(fit, input) ? 2 : fit_categories(fit, &fit->features[input]);
    int64_t *counts = g_new0(int64_t, values + 1);
    int64_t total = 0;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count && values; s++) {
        for (int64_t row = s->first, end = panel_row_at(p, s, until); row < end; row++) {
            counts[(int)CLAMP(panel_input(p, row, input), 0, values)]++;
            total++;
        }
    }
    for (int value = 1; value < values && fit->event_count < MAX_EVENTS; value++) {
        if (counts[value] >= LEAST_OCCURRENCES &&
            (double)counts[value] <= MOST_EVENT_SHARE * (double)total) {
            fit->events[fit->event_count++] = (Event){.input = input, .value = (float)value};
        }
    }
    g_free(counts);
}

static int events_on(const Panel *p, int64_t row) {
    int count = 0;
    for (const Event *e = p->fit->events; e < p->fit->events + p->fit->event_count; e++) {
        count += event_falls(e, p->fit, known_at(p, row));
    }
    return count;
}

typedef struct Sum {
    double total, squares, count;
} Sum;

static void sum_add(Sum *sum, double x, double weight) {
    sum->total += weight * x;
    sum->squares += weight * x * x;
    sum->count += weight;
}

/* What a bar shows of its season: the size of its change, or the distance of its level. */
static double *find_signs(const Panel *p) {
    double *signs = panel_new_column(p, sizeof(double));
    bool scales = p->fit->recipe.season_scales;
    sweep_cells(signs, sweep_of(p, NULL),
                &p->fit->recipe.ingredients[scales ? INGREDIENT_MOVE : INGREDIENT_HALF_YEAR]);
    for (int64_t row = 0; row < p->rows; row++) {
        if (!panel_is_sample(p, row)) {
            signs[row] = NAN;
        } else if (scales) {
            signs[row] = fabs(signs[row]);
        }
    }
    return signs;
}

/* Returns the mean sign of the symbol's plain bars. */
static double refine_profile(SymbolFit *own, const Panel *p, const double *signs, int64_t first,
                             int64_t end) {
    bool scales = p->fit->recipe.season_scales;
    Sum slots[SLOT_COUNT] = {0};
    Sum all = {0};
    for (int64_t row = first; row < end; row++) {
        if (!isnan(signs[row]) && events_on(p, row) == 0) {
            sum_add(&slots[p->bars[row].slot], signs[row], 1);
            sum_add(&all, signs[row], 1);
        }
    }
    double overall = all.total / all.count;
    bool has_profile =
        interval_is_intraday(p->fit->interval) && (scales ? overall > 0 : all.count > 0);
    for (int slot = 0; slot < SLOT_COUNT && has_profile; slot++) {
        double mean =
            (slots[slot].total + PROFILE_PRIOR * overall) / (slots[slot].count + PROFILE_PRIOR);
        own->profile[slot] += scales ? log(mean / overall) : mean - overall;
    }
    return overall;
}

/* Events that fall on one bar share what it shows. */
static void add_to_events(Sum (*sums)[SLOT_COUNT], const Panel *p, const double *signs,
                          double usual, int64_t first, int64_t end) {
    const Fit *fit = p->fit;
    for (int64_t row = first; row < end && fit->event_count > 0; row++) {
        int events = events_on(p, row);
        double x = fit->recipe.season_scales ? signs[row] / usual - 1 : signs[row] - usual;
        for (int e = 0; e < fit->event_count && isfinite(x); e++) {
            if (event_falls(&fit->events[e], fit, known_at(p, row))) {
                sum_add(&sums[e][p->bars[row].slot], x / events, 1);
            }
        }
    }
}

static void refine_effects(Event *event, const Sum sums[SLOT_COUNT], bool scales) {
    Sum all = {0};
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        all.squares += sums[slot].squares;
        all.count += sums[slot].count;
    }
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (sums[slot].count < LEAST_OCCURRENCES) {
            continue;
        }
        double mean = sums[slot].total / sums[slot].count;
        double effect = event->effects[slot] + (scales ? log1p(fmax(mean, -0.9)) : mean);
        double variance = all.squares / all.count / sums[slot].count;
        event->effects[slot] = effect * fmax(1 - GARROTE * variance / (effect * effect), 0);
    }
}

static void pool_profiles(Fit *fit) {
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        fit->pooled.profile[slot] = 0;
        for (int i = 0; i < fit->symbols.count; i++) {
            fit->pooled.profile[slot] += fit->by_symbol[i].profile[slot] / fit->symbols.count;
        }
    }
}

static void refine(Fit *fit, const Panel *p, Time until, bool can_pool) {
    double *signs = find_signs(p);
    Sum(*sums)[SLOT_COUNT] = g_malloc0(MAX_EVENTS * sizeof *sums);
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (s->number >= 0) {
            int64_t end = panel_row_at(p, s, until);
            double usual = refine_profile(&fit->by_symbol[s->number], p, signs, s->first, end);
            add_to_events(sums, p, signs, usual, s->first, end);
        }
    }
    if (can_pool) {
        pool_profiles(fit);
        for (int e = 0; e < fit->event_count; e++) {
            refine_effects(&fit->events[e], sums[e], fit->recipe.season_scales);
        }
    }
    g_free(sums);
    panel_free_column(p, signs);
}

void seasons_fit(Fit *fit, Panel *panel, Time until) {
    fit->event_count = 0;
    for (int i = seasons_first_known(fit); i < fit->feature_count; i++) {
        if (fit->features[i].family->is_users) {
            find_events_of(fit, panel, i, until);
        }
    }
    /* A value's season is in its own unit, so its events are left to the regression. */
    bool can_pool = !recipe_has(&fit->recipe, INGREDIENT_STEP_UNIT);

    /* A price's volatility follows the time of day until the profile takes that out of it. */
    int rounds = !interval_is_intraday(fit->interval) ? 0 : fit->recipe.season_scales ? 2 : 1;
    if (fit->event_count > 0 && can_pool) {
        rounds = EVENT_ROUNDS;
    }
    seasons_apply(panel);
    for (int round = 0; round < rounds; round++) {
        refine(fit, panel, until, can_pool);
        seasons_apply(panel);
    }
}
