#include "forecast/paths/scenarios.h"

#include <glib.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/sorted.h"
#include "forecast/paths/backfill.h"
#include "forecast/paths/past.h"

enum {
    ENOUGH_SCENARIOS = 250,
    MOST_BARS = 24 * SCENARIOS, /* that are read to find the same time of day */
};

#define NEARLY_ALL 0.8
#define STRAY_GAPS 0.05 /* of the dates: so few are filled in with the center, and no proxy */

typedef struct History {
    float *by_row;  /* [the symbol's bars, steps], kept from origin to origin */
    bool *is_found; /* [the symbol's bars] */
    float *gappy;   /* [steps, dates], before any is filled in */
    Residuals residuals;
    bool is_gathered, is_filled, has_warned;
} History;

struct Scenarios {
    const Model *model;
    const Panel *panel;
    bool by_time_of_day;
    int steps;
    Time span, origin;
    int count;
    Time dates[MOST_DATES];
    History *histories; /* [symbols] */

    /* For backfill(), once a symbol needs it. */
    bool has_market;
    float *market;
    GPtrArray *candidates;
};

static bool goes_by_time_of_day(const Model *model, ScenarioUse use) {
    return use == SCENARIOS_OF_PATHS && interval_is_intraday(model->fit.interval) &&
           model->fit.pooled.rhythm.season * LEAST_SCENARIOS <= MOST_BARS;
}

Time scenarios_span(const Model *model, ScenarioUse use) {
    const Rhythm *rhythm = &model->fit.pooled.rhythm;
    double apart = 1; /* in bars */
    if (goes_by_time_of_day(model, use)) {
        apart = rhythm->season;
    } else if (model->job.origins.count > 0) {
        apart = fmax((double)rhythm->season / model->job.origins.count, 1);
    }
    double years = fmin(SCENARIOS * apart, MOST_BARS) / rhythm->per_year;
    return (Time)(fmin(years, 1000) * 365.25 * DAY) + WEEK;
}

Scenarios *scenarios_create(const Model *model, const Panel *panel, ScenarioUse use) {
    Scenarios *s = g_new0(Scenarios, 1);
    s->model = model;
    s->panel = panel;
    s->by_time_of_day = goes_by_time_of_day(model, use);
    s->steps = use == SCENARIOS_OF_PATHS ? model->job.horizon : 1;
    s->span = scenarios_span(model, use);
    s->histories = g_new0(History, panel->symbol_count);
    s->market = g_new(float, (size_t)s->steps *MOST_DATES);
    s->candidates = g_ptr_array_new();
    return s;
}

void scenarios_destroy(Scenarios *s) {
    if (!s) {
        return;
    }
    for (History *own = s->histories; own < s->histories + s->panel->symbol_count; own++) {
        g_free(own->by_row);
        g_free(own->is_found);
        g_free(own->gappy);
        g_free(own->residuals.values);
        g_free(own->residuals.is_own);
    }
    g_free(s->histories);
    g_free(s->market);
    g_ptr_array_unref(s->candidates);
    g_free(s);
}

static Time local_clock(const Panel *p, Time time) {
    return time_of_day(zone_to_local(&p->calendar.zone, time));
}

static void find_dates(Scenarios *s, bool by_time_of_day) {
    const Panel *p = s->panel;
    Time clock = local_clock(p, s->origin);
    int64_t last = times_before(p->grid, p->grid_count, s->origin) - s->steps;
    s->count = 0;
    for (int64_t i = last; i >= 0 && p->grid[i] >= s->origin - s->span && s->count < MOST_DATES;
         i--) {
        if (by_time_of_day ? local_clock(p, p->grid[i]) == clock
                           : calendar_is_origin(&p->calendar, p->job, p->grid[i])) {
            s->dates[MOST_DATES - ++s->count] = p->grid[i];
        }
    }
    memmove(s->dates, s->dates + MOST_DATES - s->count, sizeof *s->dates * (size_t)s->count);
}

int scenarios_move(Scenarios *s, Time origin) {
    s->origin = origin;
    s->has_market = false;
    for (History *own = s->histories; own < s->histories + s->panel->symbol_count; own++) {
        own->is_gathered = false;
        own->is_filled = false;
    }
    find_dates(s, s->by_time_of_day);
    if (s->by_time_of_day && s->count < LEAST_SCENARIOS) {
        find_dates(s, false);
    }
    return s->count;
}

static History *history_of(const Scenarios *s, const PanelSymbol *symbol) {
    History *own = &s->histories[symbol - s->panel->symbols];
    if (!own->by_row) {
        own->by_row = g_new(float, symbol->count * s->steps);
        own->is_found = g_new0(bool, symbol->count);
        own->gappy = g_new(float, (size_t)s->steps *MOST_DATES);
        own->residuals.values = g_new(float, (size_t)s->steps *MOST_DATES);
        own->residuals.is_own = g_new(bool, MOST_DATES);
    }
    return own;
}

/* [steps], or NULL if the row has none. */
static const float *residuals_from(const Scenarios *s, History *own, const PanelSymbol *symbol,
                                   int64_t row) {
    int64_t bar = row - symbol->first;
    float *residuals = own->by_row + bar * s->steps;
    if (!own->is_found[bar] &&
        !past_residuals(residuals, s->steps, s->model, s->panel, symbol, row)) {
        residuals[0] = NAN;
    }
    own->is_found[bar] = true;
    return isnan(residuals[0]) ? NULL : residuals;
}

static History *gather(const Scenarios *s, const PanelSymbol *symbol) {
    History *own = history_of(s, symbol);
    if (own->is_gathered) {
        return own;
    }
    const Time *times = s->panel->times;
    int64_t end = panel_row_at(s->panel, symbol, s->origin + 1);
    int64_t next = panel_row_at(s->panel, symbol, s->origin - s->span);
    int64_t first = next;
    own->residuals.own = 0;
    own->residuals.known = 0;
    for (int date = 0; date < s->count; date++) {
        while (next < end && times[next] <= s->dates[date]) {
            next++;
        }
        int64_t row = next - 1;
        bool is_past = row >= first && row + s->steps < end;
        const float *found = is_past ? residuals_from(s, own, symbol, row) : NULL;
        for (int h = 0; h < s->steps; h++) {
            own->gappy[h * s->count + date] = found ? found[h] : NAN;
        }
        own->residuals.is_own[date] = found && times[row] == s->dates[date];
        own->residuals.own += own->residuals.is_own[date];
        own->residuals.known += found != NULL;
    }
    own->is_gathered = true;
    return own;
}

/* The market is the mean of the symbols that have nearly all dates, or else of all. */
static void find_market(Scenarios *s) {
    const Panel *p = s->panel;
    g_ptr_array_set_size(s->candidates, 0);
    for (int least = (int)(NEARLY_ALL * s->count) + 1; s->candidates->len == 0 && least > 0;
         least /= 2) {
        for (int i = 0; i < p->symbol_count; i++) {
            History *own = gather(s, &p->symbols[i]);
            if (own->residuals.known >= least) {
                g_ptr_array_add(s->candidates, own->gappy);
            }
        }
    }
    for (int at = 0; at < s->steps * s->count; at++) {
        double sum = 0;
        int present = 0;
        for (guint i = 0; i < s->candidates->len; i++) {
            float value = ((const float *)s->candidates->pdata[i])[at];
            if (!isnan(value)) {
                sum += value;
                present++;
            }
        }
        s->market[at] = present ? (float)(sum / present) : 0;
    }
    s->has_market = true;
}

static void fill_by_proxy(Scenarios *s, History *own) {
    if (!s->has_market) {
        find_market(s);
    }
    g_autoptr(GPtrArray) others = g_ptr_array_copy(s->candidates, NULL, NULL);
    g_ptr_array_remove(others, own->gappy);
    backfill(own->residuals.values, &(Backfill){.steps = s->steps,
                                                .dates = s->count,
                                                .market = s->market,
                                                .candidates = (const float *const *)others->pdata,
                                                .candidate_count = (int)others->len});
}

const Residuals *scenarios_residuals(Scenarios *s, const PanelSymbol *symbol) {
    History *own = gather(s, symbol);
    if (own->is_filled) {
        return &own->residuals;
    }
    bool needs_proxy = s->count - own->residuals.known > STRAY_GAPS * s->count;
    for (int at = 0; at < s->steps * s->count; at++) {
        own->residuals.values[at] = isnan(own->gappy[at]) && !needs_proxy ? 0 : own->gappy[at];
    }
    if (needs_proxy) {
        fill_by_proxy(s, own);
    }
    own->is_filled = true;
    return &own->residuals;
}

void scenarios_cover(double *coverage, Scenarios *s, const PanelSymbol *symbol, double weight) {
    const bool *is_own = gather(s, symbol)->residuals.is_own;
    for (int date = 0; date < s->count; date++) {
        coverage[date] += weight * is_own[date];
    }
}

int scenarios_choose(int *chosen, const Scenarios *s, const double *coverage) {
    double copy[MOST_DATES];
    double best = 0;
    for (int date = 0; date < s->count; date++) {
        copy[date] = coverage[date];
        best = fmax(best, coverage[date]);
    }
    double enough = quantile_of(copy, s->count, fmax(1 - (double)ENOUGH_SCENARIOS / s->count, 0));
    double least = fmin(NEARLY_ALL * best, enough);
    int count = 0;
    for (int date = s->count - 1; date >= 0 && count < SCENARIOS; date--) {
        if (coverage[date] >= least && coverage[date] > 0) {
            chosen[SCENARIOS - ++count] = date;
        }
    }
    memmove(chosen, chosen + SCENARIOS - count, sizeof *chosen * (size_t)count);
    return count;
}

void scenarios_warn(Scenarios *s, const PanelSymbol *symbol) {
    History *own = gather(s, symbol);
    int known = own->residuals.known;
    if (own->has_warned || (known >= LEAST_SCENARIOS && known >= NEARLY_ALL * s->count)) {
        return;
    }
    own->has_warned = true;
    if (known < LEAST_SCENARIOS) {
        log_warning("%s: short_history, as %d past dates at %s show how it moves, of %d needed",
                    symbol->name, known, time_brief(s->origin).text, LEAST_SCENARIOS);
    } else {
        log_warning("%s has the history for %d of %d past dates at %s; others stand in for it on "
                    "the rest",
                    symbol->name, known, s->count, time_brief(s->origin).text);
    }
}
