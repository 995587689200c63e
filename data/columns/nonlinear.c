/* Hinges and products, which let a linear regression bend: a high volatility falls back faster than
 * a low one rises, and a trend means more in a market that has been calm. */
#include "data/columns/columns.h"
#include "data/columns/span.h"

static const double *rise(Span *span) {
    return span_column(span, &column_volatility_excess, 1);
}

static const double *slow(Span *span) {
    return span_column(span, &column_volatility_excess, 120);
}

static const double *trend(Span *span) {
    return span_column(span, &column_shock, 8);
}

static void fill_volatility_rise(double *out, Span *span, const Term *term) {
    (void)term;
    const double *x = rise(span);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = MAX(term_bounded(x[i]), 0);
    }
}

static void fill_slow_decline(double *out, Span *span, const Term *term) {
    (void)term;
    const double *x = slow(span);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = MIN(term_bounded(x[i]), 0);
    }
}

static void fill_trend_size(double *out, Span *span, const Term *term) {
    (void)term;
    const double *x = trend(span);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = fabs(x[i]);
    }
}

static void multiply(double *out, const double *a, const double *b, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        out[i] = term_bounded(a[i]) * term_bounded(b[i]);
    }
}

static void fill_rise_times_slow(double *out, Span *span, const Term *term) {
    (void)term;
    multiply(out, rise(span), slow(span), span->count);
}

static void fill_trend_times_slow(double *out, Span *span, const Term *term) {
    (void)term;
    multiply(out, trend(span), slow(span), span->count);
}

#define NONLINEAR(id) .name = #id, .history = SLOW_HISTORY, .fill = fill_##id, .terms = #id

const Column column_volatility_rise = {NONLINEAR(volatility_rise)};
const Column column_slow_decline = {NONLINEAR(slow_decline)};
const Column column_rise_times_slow = {NONLINEAR(rise_times_slow)};
const Column column_trend_size = {NONLINEAR(trend_size)};
const Column column_trend_times_slow = {NONLINEAR(trend_times_slow)};
