#include "data/habits.h"

#include "base/sorted.h"
#include "data/baskets.h"
#include "data/columns/columns.h"
#include "data/columns/sweep.h"
#include "data/holidays.h"
#include "data/screen/screen.h"

enum {
    SPARE_BARS = 10,   /* beyond one window, for a symbol to be trained on */
    VETTED_BARS = 250, /* for one that came later to count as sound */
};

static bool has_enough(const Panel *p, const PanelSymbol *s, int64_t end) {
    int64_t present = 0;
    for (int64_t row = s->first; row < end; row++) {
        present += !isnan(p->bars[row].level);
    }
    return present >= MAX(p->job->lookback, WARM_UP_BARS) + SPARE_BARS;
}

/* Only a symbol that lacks some of the market's times can have holidays of its own. */
static Holidays own_holidays(const Panel *p, const PanelSymbol *s, Holidays of_market) {
    const Time *times = p->times + s->first;
    int64_t in_market = times_before(p->grid, p->grid_count, times[s->count - 1] + 1) -
                        times_before(p->grid, p->grid_count, times[0]);
    if (in_market == s->count) {
        return (Holidays){0};
    }
    Holidays own = holidays_learn(&p->calendar, times, s->count);
    int64_t kept = 0;
    for (int64_t i = 0; i < own.count; i++) {
        if (!holidays_have(of_market, own.days[i])) {
            own.days[kept++] = own.days[i];
        }
    }
    own.count = kept;
    return own;
}

static void fit_calendar(SymbolFit *own, const Panel *p, const PanelSymbol *s, int64_t end) {
    const Time *times = p->times + s->first;
    own->first_bar = times[0];
    own->rhythm = rhythm_of(times, end - s->first, p->fit->interval);
    own->keeps_utc = calendar_keeps_utc(&p->calendar, times, s->count);
    g_free(own->holidays.days);
    own->holidays = own_holidays(p, s, p->fit->holidays);
}

static int compare_rhythms(const void *a, const void *b) {
    const Rhythm *first = a;
    const Rhythm *second = b;
    return (first->per_year > second->per_year) - (first->per_year < second->per_year);
}

/* A new symbol is taken to trade as the median one does. */
static void pool_calendars(Fit *fit) {
    int count = fit->symbols.count;
    Rhythm *rhythms = g_new0(Rhythm, count + 1);
    int on_utc = 0;
    fit->pooled.gap_limit = DAY;
    for (int i = 0; i < count; i++) {
        rhythms[i] = fit->by_symbol[i].rhythm;
        on_utc += fit->by_symbol[i].keeps_utc;
        fit->pooled.gap_limit = MAX(fit->pooled.gap_limit, fit->by_symbol[i].gap_limit);
    }
    qsort(rhythms, (size_t)count, sizeof *rhythms, compare_rhythms);
    fit->pooled.rhythm = rhythms[count / 2];
    fit->pooled.keeps_utc = 2 * on_utc > count;
    g_free(rhythms);
}

void habits_fit_calendars(Fit *fit, Panel *p, Time until) {
    g_free(fit->holidays.days);
    fit->holidays = holidays_learn(&p->calendar, p->grid, p->grid_count);
    names_free(&fit->vetted);
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = panel_row_at(p, s, until);
        if (!has_enough(p, s, end)) {
            if (s->number < 0 && s->count >= VETTED_BARS && !s->series->changes) {
                names_add(&fit->vetted, s->name);
            }
            continue;
        }
        SymbolFit *own = fit_add_symbol(fit, s->name);
        if (s->number < 0) {
            s->number = (int)(own - fit->by_symbol);
            own->basket = baskets_fingerprint(p->job, s->name);
            own->gap_limit = calendar_gap_limit(p->times + s->first, end - s->first);
            own->change = 0;
        }
        fit_calendar(own, p, s, end);
    }
    pool_calendars(fit);
}

static void fit_scale(SymbolFit *own, const Bar *bars, int64_t count) {
    double present = 0;
    double mean = 0;
    double squares = 0;
    double changes = 0;
    double change_squares = 0;
    own->never_negative = true;
    for (const Bar *bar = bars; bar < bars + count; bar++) {
        if (!isnan(bar->level) && !(bar->marks & MARK_HELD_BACK)) {
            own->never_negative &= bar->level >= 0;
            double off = bar->level - mean;
            mean += off / ++present;
            squares += off * (bar->level - mean);
        }
        if (!isnan(bar->change) && !(bar->marks & MARK_COUNTED)) {
            changes++;
            change_squares += (double)bar->change * bar->change;
        }
    }
    double least = 1e-9 * fabs(mean) + 1e-12;
    own->level = (Scaler){.mean = mean, .deviation = fmax(sqrt(squares / present), least)};
    own->change = fmax(sqrt(change_squares / fmax(changes, 1)), least);
}

/* The pooled `change` is 1, and its deviation is in such changes. */
static void pool_scales(Fit *fit) {
    int count = fit->symbols.count;
    double *ratios = g_new(double, count + 1);
    for (int i = 0; i < count; i++) {
        ratios[i] = fit->by_symbol[i].level.deviation / fit->by_symbol[i].change;
    }
    fit->pooled.level = (Scaler){.deviation = count ? quantile_of(ratios, count, 0.5) : 1};
    fit->pooled.change = 1;
    g_free(ratios);
}

/* The lower median, so that it is some symbol's. */
static double usual_unchanged_share(const Panel *p, Time until) {
    double *shares = g_new0(double, p->symbol_count);
    int count = 0;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (s->number >= 0) {
            shares[count++] = screen_unchanged_share(p, s, panel_row_at(p, s, until));
        }
    }
    sort_doubles(shares, count);
    double share = count > 1 && !p->kind->screen.may_rest ? shares[(count - 1) / 2] : NAN;
    g_free(shares);
    return share;
}

static void fit_windows(Fit *fit, const Panel *p, Time until) {
    double *deviations = panel_new_column(p, sizeof(double));
    sweep_cells(deviations, sweep_of(p, NULL),
                &(Term){.column = &column_window_deviation, .input = -1});
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (s->number < 0 || fit->by_symbol[s->number].window > 0) {
            continue;
        }
        int64_t count = 0;
        for (int64_t row = s->first, end = panel_row_at(p, s, until); row < end; row++) {
            if (deviations[row] > 0) {
                deviations[s->first + count++] = deviations[row];
            }
        }
        fit->by_symbol[s->number].window =
            count > 0 ? quantile_of(deviations + s->first, count, 0.5) : 0;
    }
    panel_free_column(p, deviations);
}

void habits_fit_scales(Fit *fit, const Panel *p, Time until) {
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (s->number >= 0 && fit->by_symbol[s->number].change == 0) {
            fit_scale(&fit->by_symbol[s->number], p->bars + s->first,
                      panel_row_at(p, s, until) - s->first);
        }
    }
    pool_scales(fit);
    if (recipe_has(&fit->recipe, INGREDIENT_WIDTH)) {
        fit_windows(fit, p, until);
    }
    fit->unchanged_share = usual_unchanged_share(p, until);
}
