#include "data/anchor/terms.h"

#include <assert.h>

#include "base/macros.h"
#include "data/anchor/garch.h"
#include "data/averages.h"
#include "data/baseline/frames.h"
#include "data/inputs/families.h"

enum { MOST_INPUTS = 12, SEASON_BARS = 512 };

/* The first terms, whose means over the market are terms too. */
enum { LEVEL_0, LEVEL_1, SHOCK_0 = 5, SHOCK_2, SHOCK_8 };

#define TERM_LIMIT 10
#define EACH_BAR for (int64_t i = 0; i < t->sources.count; i++)

static float *column(const Terms *t, int term) {
    return t->columns + term * t->room;
}

static float bounded(double x) {
    return isfinite(x) ? (float)CLAMP(x, -TERM_LIMIT, TERM_LIMIT) : 0;
}

/* Appends a term whose value at the run's bar `i` is the expression. */
#define TERM(expression)                                                                           \
    do {                                                                                           \
        assert(t->count < MAX_TERMS);                                                              \
        float *out = column(t, t->count++);                                                        \
        EACH_BAR {                                                                                 \
            out[i] = bounded(expression);                                                          \
        }                                                                                          \
    } while (0)

/* The mean of x with that half-life, which lasts until the next call. */
static const double *decayed(const Terms *t, const double *x, double half_life) {
    sources_decay(t->work[0], &t->sources, x, half_life);
    return t->work[0];
}

static void add_own(Terms *t) {
    static const double level_lives[] = {1, 3, 30, 120};
    static const double shock_lives[] = {2, 8, 30};
    const Sources *s = &t->sources;
    TERM(s->volatility[i] - s->base[i]);
    for (int k = 0; k < COUNT_OF(level_lives); k++) {
        const double *mean = decayed(t, s->volatility, level_lives[k]);
        TERM(mean[i] - s->base[i]);
    }
    TERM(s->shock[i]);
    for (int k = 0; k < COUNT_OF(shock_lives); k++) {
        const double *mean = decayed(t, s->shock, shock_lives[k]);
        TERM(mean[i] * sqrt(shock_lives[k]));
    }
}

/* How closely the symbol has followed a series of shocks: their correlation. */
static void find_link(double *link, const Terms *t, const float *own, const float *other) {
    double *sums[] = {link, t->work[0], t->work[2]};
    EACH_BAR {
        sums[0][i] = (double)own[i] * other[i];
        sums[1][i] = (double)own[i] * own[i];
        sums[2][i] = (double)other[i] * other[i];
    }
    for (int k = 0; k < COUNT_OF(sums); k++) {
        averages_sum(sums[k], t->sources.count, averages_half_life(120));
    }
    EACH_BAR {
        link[i] /= sqrt(sums[1][i] * sums[2][i]);
    }
}

/* A fall raises the volatility of shares but not of bonds, so some terms also enter times the
 * symbol's link to the market. */
static void add_market(Terms *t, double *link) {
    static const int linked[] = {SHOCK_0,
                                 SHOCK_2,
                                 SHOCK_8,
                                 OWN_TERMS + SHOCK_0,
                                 OWN_TERMS + SHOCK_2,
                                 OWN_TERMS + SHOCK_8,
                                 OWN_TERMS + LEVEL_0,
                                 OWN_TERMS + LEVEL_1};
    EACH_BAR {
        double means[OWN_TERMS];
        market_means(means, &t->market, t->sources.panel, t->sources.first + i);
        for (int k = 0; k < OWN_TERMS; k++) {
            column(t, OWN_TERMS + k)[i] = bounded(means[k]);
        }
    }
    t->count += OWN_TERMS;
    const float *shock = column(t, OWN_TERMS + SHOCK_0);
    find_link(link, t, column(t, SHOCK_0), shock);
    for (int k = 0; k < COUNT_OF(linked); k++) {
        const float *x = column(t, linked[k]);
        TERM(x[i] * link[i]);
    }
    TERM(link[i]);
    TERM(fminf(shock[i], 0));
}

/* The root of the decayed mean of a variance, over the recent volatility. */
static void add_variance(Terms *t, const double *variance, double half_life, const double *base) {
    const double *mean = decayed(t, variance, half_life);
    TERM(0.5 * log(mean[i]) - base[i]);
}

/* Returns and the target are in one unit, unless the target is a column of volatilities. */
static void add_sizes(Terms *t) {
    static const double lives[] = {2, 60};
    const Sources *s = &t->sources;
    const Bar *bars = s->panel->bars + s->first;
    bool is_volatility = kind_is_volatility(s->panel->kind);
    double *x = t->work[2];
    TERM(fmin(s->shock[i], 0));
    EACH_BAR {
        x[i] = s->move[i] * s->move[i];
    }
    for (int k = 0; k < COUNT_OF(lives); k++) {
        add_variance(t, x, lives[k], s->size);
    }
    if (!is_volatility || !s->panel->job->target.column) {
        TERM(s->size[i] - s->base[i]);
    }
    if (!is_volatility) {
        TERM(log((double)bars[i].calm / bars[i].unit));
    }
    EACH_BAR { /* the volatility of the volatility */
        x[i] = i ? fabs(s->volatility[i] - s->volatility[i - 1]) : NAN;
    }
    for (int life = 10; life <= 100; life *= 10) {
        const double *mean = decayed(t, x, life);
        TERM(log(mean[i]));
    }
}

/* Where the volatility stands against the symbol's on the training dates. */
static void add_long_run(Terms *t) {
    const Sources *s = &t->sources;
    const SymbolFit *own = panel_fit(s->panel, s->symbol);
    double usual = kind_is_volatility(s->panel->kind) ? own->level.mean : log(own->change);
    TERM(s->symbol->number >= 0 ? s->base[i] - usual : 0);
}

/* Terms that make the regression bend: a high volatility falls back faster than a low one rises. */
static void add_bends(Terms *t) {
    const float *now = column(t, LEVEL_1);
    const float *slow = column(t, SHOCK_0 - 1);
    const float *trend = column(t, SHOCK_8);
    TERM(fmaxf(now[i], 0));
    TERM(fminf(slow[i], 0));
    TERM(now[i] * slow[i]);
    TERM(fabsf(trend[i]));
    TERM(trend[i] * slow[i]);
}

static void add_bar(Terms *t) {
    static const double lives[] = {1, 5, 25};
    const Sources *s = &t->sources;
    const WholeBar *b = &s->bar;
    const Bar *bars = s->panel->bars + s->first;
    const double *profile = panel_fit(s->panel, s->symbol)->profile;
    double *variance = t->work[2]; /* Garman and Klass's, and then with the gap before the open */
    double *base = t->work[3];
    EACH_BAR {
        double season = profile[bars[i].slot] != 0 ? exp(-2 * profile[bars[i].slot]) : 1;
        variance[i] = whole_bar_variance(b, i) * season;
        base[i] = 0.5 * log(whole_bar_session(b, i) * season);
    }
    const double *mean = decayed(t, base, 10);
    TERM(base[i] - mean[i]);
    memcpy(base, mean, sizeof *base * (size_t)s->count);
    for (int k = 0; k < COUNT_OF(lives); k++) {
        add_variance(t, variance, lives[k], base);
    }
    TERM(b->place[i]);
    TERM(fabs(b->place[i]));
    mean = decayed(t, b->volume, 10);
    TERM(b->volume[i] - mean[i]);
    sources_decay(base, s, b->volume, 60);
    mean = decayed(t, b->volume, 3);
    TERM(mean[i] - base[i]);
}

/* A value's distances from its own means. A slow mean that lies further from the one before it than
 * the training dates ever saw is of a level that the series has left, and gives way to that one. */
static void add_distances(Terms *t) {
    static const double lives[] = {0.5, 1.5, 4, 10, 30, 120};
    const Sources *s = &t->sources;
    double reach = 2 * panel_fit(s->panel, s->symbol)->level.deviation;
    double *mean = t->work[2];
    for (int k = 0; k < COUNT_OF(lives); k++) {
        const double *own = decayed(t, s->held, lives[k]);
        bool may_be_left = lives[k] >= 10 && s->symbol->number >= 0;
        EACH_BAR {
            mean[i] = may_be_left && fabs(own[i] - mean[i]) > reach ? mean[i] : own[i];
        }
        TERM(asinh((s->held[i] - mean[i]) / (3 * frame_unit(s->panel, s->first + i))));
    }
}

static void add_input(Terms *t, int feature, const double *link) {
    static const double lives[] = {0.1, 3, 15, 90};
    const Sources *s = &t->sources;
    double *x = t->work[2];
    sources_input(x, s, feature);
    for (int k = 0; k < COUNT_OF(lives); k++) {
        const double *mean = decayed(t, x, lives[k]);
        TERM(i ? x[i] - mean[i - 1] : 0);
        if (link) {
            TERM(i ? (x[i] - mean[i - 1]) * link[i] : 0);
        }
    }
}

static void add_inputs(Terms *t, const double *link) {
    const Fit *fit = t->sources.panel->fit;
    for (int i = 0, count = 0; i < fit->feature_count && count < MOST_INPUTS; i++) {
        const Feature *f = &fit->features[i];
        bool is_shared = f->family == &input_shared;
        if (f->role == ROLE_OBSERVED && f->type == INPUT_REAL && i != fit->regression.returns &&
            (is_shared || f->family == &input_column)) {
            add_input(t, i, is_shared ? link : NULL);
            count += is_shared && link ? 2 : 1;
        }
    }
}

static void add_weekdays(Terms *t) {
    const Panel *p = t->sources.panel;
    double *weekday = t->work[0];
    EACH_BAR {
        weekday[i] = time_weekday(zone_to_local(&p->calendar.zone, p->times[t->sources.first + i]));
    }
    for (int day = 0; day < 7; day++) {
        TERM(weekday[i] == day);
    }
}

/* The mean of each bar and those whole seasons before it. */
static void find_season(double *out, const Terms *t, const double *x, int season, int most) {
    int seasons = season > 1 ? MIN(most, SEASON_BARS / season - 1) : 0;
    EACH_BAR {
        double sum = seasons > 0 && i >= (int64_t)(seasons - 1) * season ? 0 : NAN;
        for (int64_t k = 0; k < seasons && !isnan(sum); k++) {
            sum += x[i - k * season];
        }
        out[i] = sum / seasons;
    }
}

void terms_find_own(Terms *t) {
    t->count = 0;
    add_own(t);
}

void terms_find(Terms *t) {
    const Sources *s = &t->sources;
    const Fit *fit = s->panel->fit;
    double *link = t->market.totals ? t->work[1] : NULL;
    terms_find_own(t);
    if (link) {
        add_market(t, link);
    }
    add_sizes(t);
    add_long_run(t);
    add_bends(t);
    if (s->has_bar) {
        add_bar(t);
    }
    if (s->panel->kind->own_unit) {
        add_distances(t);
    }
    add_inputs(t, link);
    if (fit_has(fit, &input_day_of_week)) {
        add_weekdays(t);
    }
    const double *level = s->panel->kind->own_unit ? s->held : s->volatility;
    find_season(t->seasons[0], t, level, fit->rhythm.season, 3);
    find_season(t->seasons[1], t, level, fit->rhythm.season, 20);
    find_season(t->seasons[2], t, level, fit->rhythm.long_season, 4);
    find_season(t->seasons[3], t, s->volatility, fit->rhythm.season, 20);
}

/* What a seasonal mean gained from the origin's place in the season to the step's. */
static double seasonal_change(const double *x, int64_t i, int step, int season) {
    int64_t back = season > 1 ? (int64_t)CEIL_DIV(step, season) * season : INT32_MAX;
    return back <= MIN(i, SEASON_BARS) ? x[i + step - back] - x[i - back] : 0;
}

void terms_by_step(float *out, const Terms *t, int64_t row) {
    const Sources *s = &t->sources;
    const Panel *p = s->panel;
    const Rhythm *rhythm = &p->fit->rhythm;
    int64_t i = row - s->first;
    double unit = frame_unit(p, row);
    uint8_t slots[MAX_HORIZON];
    Frame frames[MAX_HORIZON];
    double garch[MAX_HORIZON];
    memset(slots, p->bars[row].slot, (size_t)p->job->horizon);
    frames_of_baseline(frames, p, s->symbol, row, slots);
    if (p->garch) {
        garch_factors(garch, p, s->symbol, row);
    }
    double guess = p->bars[row].level;
    if (p->kind->outcome) {
        guess = s->base[i] + 0.5 * log(rhythm->per_year);
    } else if (kind_is_volatility(p->kind)) {
        guess = s->base[i];
    }
    guess += p->kind->outcome || kind_is_volatility(p->kind)
                 ? panel_fit(p, s->symbol)->profile[slots[0]]
                 : 0;
    const double *level = p->kind->own_unit ? s->held : s->volatility;
    for (int h = 0; h < p->job->horizon; h++, out += STEP_TERMS) {
        out[0] = bounded((frames[h].center - guess) / unit);
        out[1] = bounded(p->garch ? log(garch[h]) : log(frames[h].scale / unit));
        out[2] = bounded(seasonal_change(level, i, h + 1, rhythm->season) / unit);
        out[3] = bounded(seasonal_change(t->seasons[0], i, h + 1, rhythm->season) / unit);
        out[4] = bounded(seasonal_change(t->seasons[1], i, h + 1, rhythm->season) / unit);
        out[5] = bounded(seasonal_change(t->seasons[2], i, h + 1, rhythm->long_season) / unit);
        int64_t back = rhythm->season > 1
                           ? (int64_t)CEIL_DIV(h + 1, rhythm->season) * rhythm->season
                           : INT32_MAX;
        int64_t then = back <= MIN(i, SEASON_BARS) ? i + h + 1 - back : -1;
        out[6] = then < 0 ? 0 : bounded((t->seasons[0][then] - level[i]) / unit);
        out[7] = then < 0 ? 0 : bounded(t->seasons[3][then] - s->base[i]);
    }
}
