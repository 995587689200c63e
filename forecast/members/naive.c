/* The forecasters that fit nothing but their quantiles. */
#include "forecast/members/member.h"

/* No change, with a constant spread. An outcome over many bars is a logarithm, and needs no unit.
 */
static double constant_spread(const Origin *origin) {
    const Panel *panel = origin->panel;
    if (panel->squares) {
        return 1;
    }
    return origin->symbol->number < 0 ? panel_unit(panel, origin->row)
                                      : panel_fit(panel, origin->symbol)->change;
}

static void forecast_naive(Frame *frames, const MemberFit *self, const Origin *origin) {
    Frame frame = {.center = panel_latest(origin->panel, origin->row),
                   .scale = constant_spread(origin)};
    for (int h = 0; h < self->all->horizon; h++) {
        frames[h] = frame;
    }
}

static bool always(const Panel *panel) {
    (void)panel;
    return true;
}

const Member member_naive = {
    .id = "naive", .name = "naive", .suits = always, .forecast = forecast_naive};

/* The same time of the day before; and on a Monday, Saturday or Sunday, that of the week before, as
 * is usual for power (Lago, Marcjasz, De Schutter and Weron, 2021). It has the baseline's spread.
 */
static void forecast_seasonal(Frame *frames, const MemberFit *self, const Origin *origin) {
    const Panel *panel = origin->panel;
    const Bar *bar = &panel->bars[origin->row];
    Rhythm rhythm = panel_fit(panel, origin->symbol)->rhythm;
    bool has_weekends = rhythm.long_season == 7 * rhythm.season;
    Time local = zone_to_local(&panel->calendar.zone, panel->times[origin->row]);
    for (int h = 0; h < self->all->horizon; h++) {
        int weekday = time_weekday(local + (h + 1) * panel->fit->interval);
        bool by_week = has_weekends && (weekday == 0 || weekday >= 5);
        int season = MAX(by_week ? rhythm.long_season : rhythm.season, 1);
        int back = CEIL_DIV(h + 1, season) * season - (h + 1);
        bool is_known = back < MIN(bar->age, MOST_SEASON_BARS) && !isnan(bar[-back].level);
        frames[h] = (Frame){.center = is_known ? bar[-back].level : bar->level,
                            .scale = origin->baseline[self->all->horizon - 1].scale};
    }
}

static bool has_season_in_level(const Panel *panel) {
    return interval_is_intraday(panel->fit->interval) && panel->fit->pooled.rhythm.season > 1 &&
           !panel->fit->recipe.season_scales;
}

const Member member_seasonal_naive = {
    .id = "seasonal_naive",
    .name = "seasonal naive",
    .suits = has_season_in_level,
    .forecast = forecast_seasonal,
};

/* The symbol's mean and deviation, in which a network with no anchor forecasts. */
static void forecast_mean(Frame *frames, const MemberFit *self, const Origin *origin) {
    Scaler scaler = panel_level_scaler(origin->panel, origin->symbol, origin->row);
    for (int h = 0; h < self->all->horizon; h++) {
        frames[h] = (Frame){.center = scaler.mean, .scale = scaler.deviation};
    }
}

const Member member_mean = {.id = "mean", .forecast = forecast_mean};
