/* A value in the frame of its recent window: asinh((level - middle) / width), as Uniejewski, Weron
 * and Ziel (2018) have it for power prices. The frame follows the level and the spread of the last
 * week or so, and the asinh keeps a spike from outweighing all else. */
#include "base/sorted.h"
#include "data/averages.h"
#include "data/columns/columns.h"
#include "data/columns/span.h"
#include "data/panel.h"

#define DEVIATION_OVER_MEAN_SIZE 1.25
#define DEVIATIONS_IN_WIDTH 1.4
#define LEAST_SHARE_OF_USUAL 0.05

static void fill_carried_level(double *out, Span *span, const Term *term) {
    (void)term;
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = span->bars[i].marks & MARK_HELD_BACK ? NAN : span->bars[i].level;
    }
    averages_carry(out, span->count, CARRY_BARS);
}

static const double *levels_of(Span *span) {
    static const Column carried_level = {.fill = fill_carried_level, .reach = reach_of_carry};
    return span_column(span, &carried_level, 0);
}

static int reach_of_window(const Span *span, const Term *term) {
    (void)term;
    return rhythm_window(span->fit->rhythm);
}

static int reach_of_day(const Span *span, const Term *term) {
    (void)term;
    return MIN(span->fit->rhythm.season, MOST_SEASON_BARS);
}

static int reach_of_week(const Span *span, const Term *term) {
    (void)term;
    return MIN(span->fit->rhythm.long_season, MOST_SEASON_BARS);
}

static int reach_of_argument(const Span *span, const Term *term) {
    (void)span;
    return (int)term->argument;
}

static int place_among(const double *sorted, int count, double x) {
    int low = 0;
    while (count > 0) {
        int half = count / 2;
        bool is_above = sorted[low + half] < x;
        low += is_above ? half + 1 : 0;
        count = is_above ? count - half - 1 : half;
    }
    return low;
}

/* The window's median. */
static void fill_window_middle(double *out, Span *span, const Term *term) {
    (void)term;
    const double *level = levels_of(span);
    int bars = rhythm_window(span->fit->rhythm);
    double sorted[SEASON_REACH];
    int count = 0;
    for (int64_t i = 0; i < span->count; i++) {
        if (i >= bars && !isnan(level[i - bars])) {
            int at = place_among(sorted, count, level[i - bars]);
            memmove(sorted + at, sorted + at + 1, sizeof *sorted * (size_t)(--count - at));
        }
        if (!isnan(level[i])) {
            int at = place_among(sorted, count, level[i]);
            memmove(sorted + at + 1, sorted + at, sizeof *sorted * (size_t)(count++ - at));
            sorted[at] = level[i];
        }
        out[i] = count > 0 ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : NAN;
    }
}

const Column column_window_middle = {.name = "window_middle",
                                     .history = SLOW_HISTORY,
                                     .fill = fill_window_middle,
                                     .reach = reach_of_window};

static void fill_window_deviation(double *out, Span *span, const Term *term) {
    (void)term;
    const double *level = levels_of(span);
    const double *middle = span_column(span, &column_window_middle, 0);
    int bars = rhythm_window(span->fit->rhythm);
    for (int64_t i = 0; i < span->count; i++) {
        double sum = 0;
        int present = 0;
        for (int64_t k = MAX(i - bars + 1, 0); k <= i; k++) {
            if (!isnan(level[k])) {
                sum += fabs(level[k] - middle[i]);
                present++;
            }
        }
        out[i] = DEVIATION_OVER_MEAN_SIZE * sum / present;
    }
}

const Column column_window_deviation = {.name = "window_deviation",
                                        .history = SLOW_HISTORY,
                                        .fill = fill_window_deviation,
                                        .reach = reach_of_window};

/* From the geometric mean of the window's deviation and the training dates' usual one. */
static void fill_window_width(double *out, Span *span, const Term *term) {
    (void)term;
    const double *middle = span_column(span, &column_window_middle, 0);
    const double *deviation = span_column(span, &column_window_deviation, 0);
    for (int64_t i = 0; i < span->count; i++) {
        double usual = span->fit->window > 0 ? span->fit->window : deviation[i];
        double width =
            DEVIATIONS_IN_WIDTH * sqrt(fmax(deviation[i], LEAST_SHARE_OF_USUAL * usual) * usual);
        out[i] = fmax(width, 1e-6 * fabs(middle[i]) + 1e-30); /* the middle is kept as a float */
    }
}

const Column column_window_width = {
    .name = "window_width", .history = SLOW_HISTORY, .fill = fill_window_width};

static bool has_window(const Panel *panel, const Term *term) {
    (void)term;
    return recipe_has(&panel->fit->recipe, INGREDIENT_WIDTH);
}

static void put_in_frame(double *x, const Span *span) {
    for (int64_t i = 0; i < span->count; i++) {
        x[i] = asinh((x[i] - panel_kept(span->panel, INGREDIENT_MIDDLE, span->first + i)) /
                     panel_kept(span->panel, INGREDIENT_WIDTH, span->first + i));
    }
}

static void fill_earlier(double *out, Span *span, int64_t back) {
    const double *level = levels_of(span);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = i >= back && back <= MOST_SEASON_BARS ? level[i - back] : NAN;
    }
    put_in_frame(out, span);
}

#define WINDOW_TERM(id, its_reach, its_terms)                                                      \
    const Column column_##id = {.name = #id,                                                       \
                                .history = SLOW_HISTORY,                                           \
                                .long_seasons = 1,                                                 \
                                .of_level = true,                                                  \
                                .fill = fill_##id,                                                 \
                                .reach = its_reach,                                                \
                                .terms = its_terms,                                                \
                                .suits = has_window}

/* The level `argument` bars before. */
static void fill_window_level(double *out, Span *span, const Term *term) {
    fill_earlier(out, span, (int64_t)term->argument);
}

WINDOW_TERM(window_level, reach_of_argument, "window_level window_level(1) window_level(2)");

static void fill_window_day_before(double *out, Span *span, const Term *term) {
    (void)term;
    fill_earlier(out, span, span->fit->rhythm.season);
}

WINDOW_TERM(window_day_before, reach_of_day, "window_day_before");

static void fill_window_week_before(double *out, Span *span, const Term *term) {
    (void)term;
    fill_earlier(out, span, span->fit->rhythm.long_season);
}

WINDOW_TERM(window_week_before, reach_of_week, "window_week_before");

/* The mean at the bar's own time of day, on the window's days. */
static void fill_window_same_time(double *out, Span *span, const Term *term) {
    (void)term;
    const double *level = levels_of(span);
    int day = MAX(span->fit->rhythm.season, 1);
    int bars = rhythm_window(span->fit->rhythm);
    for (int64_t i = 0; i < span->count; i++) {
        double sum = 0;
        int days = 0;
        for (int back = 0; back < bars && back <= i; back += day, days++) {
            sum += level[i - back];
        }
        out[i] = sum / days;
    }
    put_in_frame(out, span);
}

WINDOW_TERM(window_same_time, reach_of_window, "window_same_time");

static int bars_of_day(const Span *span) {
    return CLAMP(span->fit->rhythm.season, 1, SEASON_REACH);
}

static void fill_mean(double *out, Span *span, int bars) {
    const double *level = levels_of(span);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = averages_mean(level, i, bars);
    }
    put_in_frame(out, span);
}

static void fill_window_mean(double *out, Span *span, const Term *term) {
    (void)term;
    fill_mean(out, span, rhythm_window(span->fit->rhythm));
}

WINDOW_TERM(window_mean, reach_of_window, "window_mean");

static void fill_window_day_mean(double *out, Span *span, const Term *term) {
    (void)term;
    fill_mean(out, span, bars_of_day(span));
}

WINDOW_TERM(window_day_mean, reach_of_day, "window_day_mean");

static void fill_extreme(double *out, Span *span, double sign) {
    const double *level = levels_of(span);
    for (int64_t i = 0; i < span->count; i++) {
        double most = sign * level[i];
        for (int64_t k = MAX(i - bars_of_day(span) + 1, 0); k < i; k++) {
            if (sign * level[k] > most) {
                most = sign * level[k];
            }
        }
        out[i] = sign * most;
    }
    put_in_frame(out, span);
}

static void fill_window_day_high(double *out, Span *span, const Term *term) {
    (void)term;
    fill_extreme(out, span, 1);
}

WINDOW_TERM(window_day_high, reach_of_day, "window_day_high");

static void fill_window_day_low(double *out, Span *span, const Term *term) {
    (void)term;
    fill_extreme(out, span, -1);
}

WINDOW_TERM(window_day_low, reach_of_day, "window_day_low");

/* The log of the width over the usual one. */
static void fill_window_spread(double *out, Span *span, const Term *term) {
    (void)term;
    for (int64_t i = 0; i < span->count; i++) {
        double width = panel_kept(span->panel, INGREDIENT_WIDTH, span->first + i);
        out[i] = span->fit->window > 0 ? log(width / (DEVIATIONS_IN_WIDTH * span->fit->window)) : 0;
    }
}

const Column column_window_spread = {.name = "window_spread",
                                     .history = SLOW_HISTORY,
                                     .fill = fill_window_spread,
                                     .terms = "window_spread",
                                     .suits = has_window};

/* The log of how much the frame shrinks a move at the bar's own level. */
static void fill_window_stretch(double *out, Span *span, const Term *term) {
    (void)term;
    const double *level = span_column(span, &column_window_level, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = log(cosh(level[i]));
    }
}

const Column column_window_stretch = {.name = "window_stretch",
                                      .history = SLOW_HISTORY,
                                      .fill = fill_window_stretch,
                                      .terms = "window_stretch",
                                      .suits = has_window};
