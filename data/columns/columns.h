/* The table of columns. Each row is the Column `column_NAME`, in a file of this folder. */
#pragma once

#include "data/columns/column.h"

#define COLUMNS(X)                                                                                 \
    /* level.c */                                                                                  \
    X(level)                                                                                       \
    X(adjusted_level)                                                                              \
    X(change)                                                                                      \
    X(distance)                                                                                    \
    X(slow_distance)                                                                               \
    X(level_mean)                                                                                  \
    X(level_distance)                                                                              \
    /* unit.c */                                                                                   \
    X(change_size)                                                                                 \
    X(ewma_volatility)                                                                             \
    X(slow_volatility)                                                                             \
    X(training_change)                                                                             \
    X(recent_change)                                                                               \
    X(slow_change)                                                                                 \
    X(blended_change)                                                                              \
    /* target.c */                                                                                 \
    X(return_in_units)                                                                             \
    X(month_in_units)                                                                              \
    X(slow_trend)                                                                                  \
    X(unit_trend)                                                                                  \
    X(standard_level)                                                                              \
    /* volatility.c */                                                                             \
    X(return_size)                                                                                 \
    X(return_volatility)                                                                           \
    X(range_volatility)                                                                            \
    X(base_volatility)                                                                             \
    X(seasonal_base)                                                                               \
    X(annual_base)                                                                                 \
    X(volatility_excess)                                                                           \
    X(shock)                                                                                       \
    X(fall)                                                                                        \
    X(variance_excess)                                                                             \
    X(size_excess)                                                                                 \
    X(slow_unit_ratio)                                                                             \
    X(volatility_of_volatility)                                                                    \
    X(level_above_training)                                                                        \
    X(volatility_above_training)                                                                   \
    /* nonlinear.c */                                                                              \
    X(volatility_rise)                                                                             \
    X(slow_decline)                                                                                \
    X(rise_times_slow)                                                                             \
    X(trend_size)                                                                                  \
    X(trend_times_slow)                                                                            \
    /* market.c */                                                                                 \
    X(market_link)                                                                                 \
    X(market_fall)                                                                                 \
    X(market_lead)                                                                                 \
    /* candle.c */                                                                                 \
    X(close_return)                                                                                \
    X(close_shock)                                                                                 \
    X(range_excess)                                                                                \
    X(opening_gap)                                                                                 \
    X(session_excess)                                                                              \
    X(candle_variance_excess)                                                                      \
    X(close_place)                                                                                 \
    X(close_extremity)                                                                             \
    X(volume_excess)                                                                               \
    X(volume_trend)                                                                                \
    /* window.c */                                                                                 \
    X(window_middle)                                                                               \
    X(window_deviation)                                                                            \
    X(window_width)                                                                                \
    X(window_level)                                                                                \
    X(window_day_before)                                                                           \
    X(window_week_before)                                                                          \
    X(window_same_time)                                                                            \
    X(window_mean)                                                                                 \
    X(window_day_mean)                                                                             \
    X(window_day_high)                                                                             \
    X(window_day_low)                                                                              \
    X(window_spread)                                                                               \
    X(window_stretch)                                                                              \
    /* input.c */                                                                                  \
    X(input)                                                                                       \
    X(input_change)                                                                                \
    /* season.c */                                                                                 \
    X(weekday)                                                                                     \
    X(season_mean)                                                                                 \
    X(long_season_mean)                                                                            \
    X(season_mean_volatility)

#define DECLARE_COLUMN(name) extern const Column column_##name;
COLUMNS(DECLARE_COLUMN)

extern const Column *const all_columns[]; /* ends with NULL */
