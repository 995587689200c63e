/* What open, high, low and volume add to the close. Without candles, all of these are unknown. */
#include "data/columns/columns.h"
#include "data/columns/span.h"
#include "data/inputs/transform.h"

#define RECENT_HALF_LIFE 10

static Candle candle_at(const Span *span, int64_t i) {
    static const Candle unknown = {NAN, NAN, NAN, NAN, NAN};
    return span->panel->candles ? span->panel->candles[span->first + i] : unknown;
}

static bool has_candles(const Panel *panel, const Term *term) {
    (void)term;
    return panel->candles != NULL;
}

static void subtract_mean(double *x, const Span *span) {
    double *mean = span->scratch + span->count;
    span_decay(mean, span, x, RECENT_HALF_LIFE);
    for (int64_t i = 0; i < span->count; i++) {
        x[i] -= mean[i];
    }
}

static int reach_of_recent(const Span *span, const Term *term) {
    (void)span, (void)term;
    return averages_half_life(RECENT_HALF_LIFE).bars;
}

static void fill_close_return(double *out, Span *span, const Term *term) {
    (void)term;
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = candle_at(span, i).move;
    }
}

const Column column_close_return = {.name = "close_return", .fill = fill_close_return};

static void fill_close_shock(double *out, Span *span, const Term *term) {
    fill_close_return(out, span, term);
    transform_apply(out, span->count, TRANSFORM_SHOCK, span->scratch);
}

static int reach_of_close_shock(const Span *span, const Term *term) {
    (void)span, (void)term;
    return FAST_DECAY.bars + 1;
}

const Column column_close_shock = {.name = "close_shock",
                                   .history = FAST_HISTORY,
                                   .fill = fill_close_shock,
                                   .reach = reach_of_close_shock};

static void fill_range_excess(double *out, Span *span, const Term *term) {
    (void)term;
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = log((double)candle_at(span, i).range);
    }
    subtract_mean(out, span);
}

const Column column_range_excess = {.name = "range_excess",
                                    .history = FAST_HISTORY,
                                    .fill = fill_range_excess,
                                    .reach = reach_of_recent};

/* asinh(the move from the last close to the open / half of the usual range) */
static void fill_opening_gap(double *out, Span *span, const Term *term) {
    (void)term;
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = candle_at(span, i).range;
    }
    averages_decay(out, span->count, FAST_DECAY, span->scratch);
    for (int64_t i = 0; i < span->count; i++) {
        Candle candle = candle_at(span, i);
        out[i] = asinh(2 * ((double)candle.move - candle.body) / out[i]);
    }
}

const Column column_opening_gap = {.name = "opening_gap",
                                   .history = FAST_HISTORY,
                                   .fill = fill_opening_gap,
                                   .reach = reach_of_fast_decay};

static double season_factor(const Span *span, int64_t i) {
    double season = span->bars[i].season;
    return season != 0 ? exp(-2 * season) : 1;
}

static void read_sessions(double *out, const Span *span) {
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = 0.5 * log(candle_session_variance(candle_at(span, i)) * season_factor(span, i));
    }
}

/* The log volatility from the open to the close, less its recent mean. */
static void fill_session_excess(double *out, Span *span, const Term *term) {
    (void)term;
    read_sessions(out, span);
    subtract_mean(out, span);
}

const Column column_session_excess = {
    .name = "session_excess",
    .history = FAST_HISTORY,
    .fill = fill_session_excess,
    .reach = reach_of_recent,
    .terms = "session_excess",
    .suits = has_candles,
};

static void fill_session_base(double *out, Span *span, const Term *term) {
    (void)term;
    read_sessions(out, span);
    span_decay(out, span, out, RECENT_HALF_LIFE);
}

/* The same with the gap before the open, from the mean variance at this half-life. */
static void fill_candle_variance_excess(double *out, Span *span, const Term *term) {
    static const Column session_base = {.fill = fill_session_base, .reach = reach_of_recent};
    const double *base = span_column(span, &session_base, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = candle_variance(candle_at(span, i)) * season_factor(span, i);
    }
    span_decay(out, span, out, term->argument);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = 0.5 * log(out[i]) - base[i];
    }
}

const Column column_candle_variance_excess = {
    .name = "candle_variance_excess",
    .history = SLOW_HISTORY,
    .fill = fill_candle_variance_excess,
    .reach = reach_of_half_life,
    .terms = "candle_variance_excess(1) candle_variance_excess(5) candle_variance_excess(25)",
    .suits = has_candles,
};

static void fill_close_place(double *out, Span *span, const Term *term) {
    (void)term;
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = candle_at(span, i).place;
    }
}

const Column column_close_place = {
    .name = "close_place", .fill = fill_close_place, .terms = "close_place", .suits = has_candles};

static void fill_close_extremity(double *out, Span *span, const Term *term) {
    (void)term;
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = fabsf(candle_at(span, i).place);
    }
}

const Column column_close_extremity = {
    .name = "close_extremity",
    .fill = fill_close_extremity,
    .terms = "close_extremity",
    .suits = has_candles,
};

static void read_volumes(double *out, const Span *span) {
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = candle_at(span, i).volume;
    }
    averages_carry(out, span->count, CARRY_BARS);
}

static void fill_volume_excess(double *out, Span *span, const Term *term) {
    (void)term;
    read_volumes(out, span);
    subtract_mean(out, span);
}

static int reach_of_volume_excess(const Span *span, const Term *term) {
    return CARRY_BARS + reach_of_recent(span, term);
}

const Column column_volume_excess = {
    .name = "volume_excess",
    .history = FAST_HISTORY,
    .fill = fill_volume_excess,
    .reach = reach_of_volume_excess,
    .terms = "volume_excess",
    .suits = has_candles,
};

/* The mean log volume at a half-life of 3 bars, less that at 60. */
static void fill_volume_trend(double *out, Span *span, const Term *term) {
    (void)term;
    double *slow = span->scratch + span->count;
    read_volumes(out, span);
    span_decay(slow, span, out, 60);
    span_decay(out, span, out, 3);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] -= slow[i];
    }
}

static int reach_of_volume_trend(const Span *span, const Term *term) {
    (void)span, (void)term;
    return CARRY_BARS + SLOW_DECAY.bars;
}

const Column column_volume_trend = {
    .name = "volume_trend",
    .history = SLOW_HISTORY,
    .fill = fill_volume_trend,
    .reach = reach_of_volume_trend,
    .terms = "volume_trend",
    .suits = has_candles,
};
