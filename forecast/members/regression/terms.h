/* The table of the terms that differ by step, and the lists of terms that a model is made of. */
#pragma once

#include "data/panel.h"

/* Each row is the Column `column_NAME`. Those that all steps share are in data/columns/. */
#define STEP_COLUMNS(X)                                                                            \
    /* seasonal_terms.c */                                                                         \
    X(baseline_center)                                                                             \
    X(baseline_scale)                                                                              \
    X(season_change)                                                                               \
    X(long_season_change)                                                                          \
    X(season_level)                                                                                \
    X(season_volatility)                                                                           \
    /* window_terms.c */                                                                           \
    X(days_before)                                                                                 \
    X(weeks_before)                                                                                \
    X(same_time)                                                                                   \
    X(anchor_center)                                                                               \
    X(anchor_spread)                                                                               \
    /* known_terms.c */                                                                            \
    X(known)                                                                                       \
    X(known_path)                                                                                  \
    X(known_since_origin)                                                                          \
    X(known_over_window)                                                                           \
    X(known_since_season)                                                                          \
    X(known_since_long_season)                                                                     \
    X(known_over_same_time)                                                                        \
    X(known_horizon_change)                                                                        \
    X(known_horizon)                                                                               \
    /* calendar_terms.c */                                                                         \
    X(before_holiday)                                                                              \
    X(after_holiday)                                                                               \
    X(month_start)                                                                                 \
    X(month_end)                                                                                   \
    X(week_of_month)                                                                               \
    X(year_end)                                                                                    \
    /* ../garch.c */                                                                               \
    X(garch_scale)

/* Those that every step shares come first. */
typedef struct Terms {
    Term *items;
    int count, shared;
} Terms;

/* All that suit a derived panel. */
Terms terms_choose(const Panel *panel);

/* False if a name is not known, or a shared term follows one that is not. */
bool terms_from_json(Terms *terms, const json_t *names, const Fit *fit);
json_t *terms_to_json(const Terms *terms, const Fit *fit);

/* One that differs by step. */
bool terms_parse_step(Term *term, const char *name, const Fit *fit);

int terms_history(const Terms *terms, const Fit *fit);
bool terms_read_the_future(const Terms *terms);
