/* A usual change of level, in the forms that the kinds need. Each is from the root of an
 * exponentially weighted mean of squared changes: a fast one with RiskMetrics' factor of 0.94
 * (J.P. Morgan, 1996), and a slow one with a half-life of 126 bars. */
#include "data/columns/columns.h"
#include "data/columns/span.h"

enum { FAST, SLOW };

#define LEAST_VOLATILITY 1e-7

static void fill_change_size(double *out, Span *span, const Term *term) {
    const double *change = span_column(span, &column_change, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = change[i] * change[i];
    }
    averages_decay(out, span->count, term->argument == SLOW ? SLOW_DECAY : FAST_DECAY,
                   span->scratch);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = sqrt(out[i]);
    }
}

static int reach_of_change_size(const Span *span, const Term *term) {
    (void)span;
    return term->argument == SLOW ? SLOW_DECAY.bars : FAST_DECAY.bars;
}

const Column column_change_size = {.name = "change_size",
                                   .history = SLOW_HISTORY,
                                   .fill = fill_change_size,
                                   .reach = reach_of_change_size};

/* For a price. */

static void fill_slow_volatility(double *out, Span *span, const Term *term) {
    (void)term;
    const double *slow = span_column(span, &column_change_size, SLOW);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = fmax(slow[i], LEAST_VOLATILITY);
    }
}

const Column column_slow_volatility = {
    .name = "slow_volatility", .history = SLOW_HISTORY, .fill = fill_slow_volatility};

static void fill_ewma_volatility(double *out, Span *span, const Term *term) {
    (void)term;
    const double *fast = span_column(span, &column_change_size, FAST);
    const double *slow = span_column(span, &column_slow_volatility, 0);
    for (int64_t i = 0; i < span->count; i++) {
        double least = fmax(0.05 * slow[i], LEAST_VOLATILITY);
        out[i] = fast[i] < least ? least : fast[i];
    }
}

const Column column_ewma_volatility = {
    .name = "ewma_volatility", .history = SLOW_HISTORY, .fill = fill_ewma_volatility};

/* What rounding alone could give, so that a series at rest still has a unit. */
static double least_change(double level) {
    return 1e-9 * fabs(level) + 1e-30;
}

/* For a logarithm that keeps its habits: that of the training dates, if the symbol had any. */
static void fill_training_change(double *out, Span *span, const Term *term) {
    (void)term;
    if (span->symbol->number >= 0) {
        for (int64_t i = 0; i < span->count; i++) {
            out[i] = span->fit->change;
        }
        return;
    }
    const double *level = span_column(span, &column_adjusted_level, 0);
    const double *slow = span_column(span, &column_change_size, SLOW);
    for (int64_t i = 0; i < span->count; i++) {
        double least = least_change(level[i]);
        out[i] = slow[i] < least ? least : slow[i];
    }
}

const Column column_training_change = {
    .name = "training_change", .history = SLOW_HISTORY, .fill = fill_training_change};

/* For a value, which may rest for months. */

static double least_for_value(const Span *span, double level) {
    return fmax(least_change(level), span->symbol->number >= 0 ? 0.02 * span->fit->change : 0);
}

static void fill_slow_change(double *out, Span *span, const Term *term) {
    (void)term;
    const double *level = span_column(span, &column_adjusted_level, 0);
    const double *slow = span_column(span, &column_change_size, SLOW);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = fmax(slow[i], least_for_value(span, level[i]));
    }
}

const Column column_slow_change = {
    .name = "slow_change", .history = SLOW_HISTORY, .fill = fill_slow_change};

static void fill_recent_change(double *out, Span *span, const Term *term) {
    (void)term;
    const double *level = span_column(span, &column_adjusted_level, 0);
    const double *fast = span_column(span, &column_change_size, FAST);
    const double *slow = span_column(span, &column_change_size, SLOW);
    for (int64_t i = 0; i < span->count; i++) {
        double least = fmax(least_for_value(span, level[i]), 0.2 * slow[i]);
        out[i] = fast[i] < least ? least : fast[i];
    }
}

const Column column_recent_change = {
    .name = "recent_change", .history = SLOW_HISTORY, .fill = fill_recent_change};

static void fill_blended_change(double *out, Span *span, const Term *term) {
    (void)term;
    const double *recent = span_column(span, &column_recent_change, 0);
    const double *slow = span_column(span, &column_slow_change, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = sqrt((recent[i] * recent[i] + slow[i] * slow[i]) / 2);
    }
}

const Column column_blended_change = {
    .name = "blended_change", .history = SLOW_HISTORY, .fill = fill_blended_change};
