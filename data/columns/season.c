/* The weekday, and means over the same time of earlier seasons. For intraday bars a season is a day
 * and a long one a week; for daily bars a season is a week. */
#include "data/columns/columns.h"
#include "data/columns/span.h"

static void fill_day_number(double *out, Span *span, const Term *term) {
    (void)term;
    const Panel *panel = span->panel;
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = time_weekday(zone_to_local(&panel->calendar.zone, panel->times[span->first + i]));
    }
}

/* Whether the origin's weekday is the argument; Monday is 1. */
static void fill_weekday(double *out, Span *span, const Term *term) {
    static const Column day_number = {.fill = fill_day_number};
    const double *days = span_column(span, &day_number, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = days[i] + 1 == term->argument;
    }
}

static bool has_day_of_week(const Panel *panel, const Term *term) {
    (void)term;
    return fit_has_input(panel->fit, "day_of_week");
}

const Column column_weekday = {
    .name = "weekday",
    .of_level = true,
    .fill = fill_weekday,
    .terms = "weekday(1) weekday(2) weekday(3) weekday(4) weekday(5) weekday(6) weekday(7)",
    .suits = has_day_of_week,
};

static int count_seasons(int season, int most) {
    return season > 1 ? MAX(MIN(most, SEASON_REACH / season - 1), 0) : 0;
}

static int reach_of_seasons(const Span *span, const Term *term) {
    int season = span->fit->rhythm.season;
    return season * count_seasons(season, (int)term->argument);
}

static int reach_of_long_seasons(const Span *span, const Term *term) {
    int season = span->fit->rhythm.long_season;
    return season * count_seasons(season, (int)term->argument);
}

/* The mean of each bar and those whole seasons before it: at most `most`, within SEASON_REACH. */
static void mean_over_seasons(double *out, const Span *span, const double *x, int season,
                              int most) {
    int seasons = count_seasons(season, most);
    for (int64_t i = 0; i < span->count; i++) {
        if (seasons == 0 || i < (int64_t)(seasons - 1) * season) {
            out[i] = NAN;
            continue;
        }
        double sum = 0;
        for (int64_t k = 0; k < seasons; k++) {
            sum += x[i - k * season];
        }
        out[i] = sum / seasons;
    }
}

static void fill_season_mean(double *out, Span *span, const Term *term) {
    mean_over_seasons(out, span, span_ingredient(span, INGREDIENT_SEASONAL),
                      span->fit->rhythm.season, (int)term->argument);
}

const Column column_season_mean = {.name = "season_mean",
                                   .history = SLOW_HISTORY,
                                   .fill = fill_season_mean,
                                   .reach = reach_of_seasons};

static void fill_long_season_mean(double *out, Span *span, const Term *term) {
    mean_over_seasons(out, span, span_ingredient(span, INGREDIENT_SEASONAL),
                      span->fit->rhythm.long_season, (int)term->argument);
}

const Column column_long_season_mean = {.name = "long_season_mean",
                                        .history = SLOW_HISTORY,
                                        .fill = fill_long_season_mean,
                                        .reach = reach_of_long_seasons};

static void fill_season_mean_volatility(double *out, Span *span, const Term *term) {
    mean_over_seasons(out, span, span_ingredient(span, INGREDIENT_VOLATILITY),
                      span->fit->rhythm.season, (int)term->argument);
}

const Column column_season_mean_volatility = {.name = "season_mean_volatility",
                                              .history = SLOW_HISTORY,
                                              .fill = fill_season_mean_volatility,
                                              .reach = reach_of_seasons};
