/* The table of input families. Each row is the InputFamily `input_NAME`, in a file of this folder.
 * A role's defaults come in this order. */
#pragma once

#include "data/inputs/family.h"

#define INPUT_FAMILIES(X)                                                                          \
    X(column)                                                                                      \
    X(target)                                                                                      \
    X(target_trend)                                                                                \
    X(constant)                                                                                    \
    X(symbol)                                                                                      \
    X(market)                                                                                      \
    X(bar_return)                                                                                  \
    X(bar_range)                                                                                   \
    X(bar_gap)                                                                                     \
    X(bar_close)                                                                                   \
    X(bar_volume)                                                                                  \
    X(event)                                                                                       \
    X(step)                                                                                        \
    X(shared)                                                                                      \
    X(anchor_move)                                                                                 \
    X(anchor_scale)                                                                                \
    X(day_of_week)                                                                                 \
    X(day_of_month)                                                                                \
    X(week_of_year)                                                                                \
    X(month)                                                                                       \
    X(hour)                                                                                        \
    X(minute)                                                                                      \
    X(time_index)

#define DECLARE_FAMILY(name) extern const InputFamily input_##name;
INPUT_FAMILIES(DECLARE_FAMILY)

extern const InputFamily *const input_families[]; /* ends with NULL */

const InputFamily *input_family_named(const char *name); /* ignoring case; or NULL */
