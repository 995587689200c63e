/* The table of target kinds: X(name, whether it takes target.adjusted). Each row is the TargetKind
 * `target_NAME` in data/target/. It lies here since jobs are checked without any data. */
#pragma once

#define TARGET_KINDS(X)                                                                            \
    X(price, true)                                                                                 \
    X(volatility, false)                                                                           \
    X(value, false)                                                                                \
    X(realized_volatility, true)                                                                   \
    X(volume, false)
