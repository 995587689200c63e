#include "forecast/risk/exceptions.h"

#include <math.h>

void exceptions_add(Exceptions *t, double loss, double var, double es) {
    bool is_exception = loss > var;
    t->transitions[t->last][is_exception] += t->observations > 0;
    t->observations++;
    t->exceptions += is_exception;
    t->shortfalls += is_exception ? loss / es : 0;
    t->last = is_exception;
}

static double log_likelihood(double hits, double misses, double chance) {
    return (hits > 0 ? hits * log(chance) : 0) + (misses > 0 ? misses * log1p(-chance) : 0);
}

static double best_log_likelihood(double hits, double misses) {
    return log_likelihood(hits, misses, hits / (hits + misses));
}

static double coverage_ratio(const Exceptions *t, double level) {
    double misses = t->observations - t->exceptions;
    return fmax(2 * (best_log_likelihood(t->exceptions, misses) -
                     log_likelihood(t->exceptions, misses, 1 - level)),
                0);
}

static double independence_ratio(const Exceptions *t) {
    const int32_t(*n)[2] = t->transitions;
    double apart = best_log_likelihood(n[0][1], n[0][0]) + best_log_likelihood(n[1][1], n[1][0]);
    return fmax(2 * (apart - best_log_likelihood(n[0][1] + n[1][1], n[0][0] + n[1][0])), 0);
}

double exceptions_kupiec_p(const Exceptions *t, double level) {
    return erfc(sqrt(coverage_ratio(t, level) / 2));
}

double exceptions_independence_p(const Exceptions *t) {
    return erfc(sqrt(independence_ratio(t) / 2));
}

double exceptions_conditional_p(const Exceptions *t, double level) {
    return exp(-(coverage_ratio(t, level) + independence_ratio(t)) / 2);
}

double exceptions_es_z(const Exceptions *t, double level) {
    return 1 - t->shortfalls / (t->observations * (1 - level));
}

const char *exceptions_zone(int exceptions) {
    enum { FIRST_YELLOW = 5, FIRST_RED = 10 };
    if (exceptions >= FIRST_RED) {
        return "red";
    }
    return exceptions >= FIRST_YELLOW ? "yellow" : "green";
}

void exceptions_slide(BaselWindow *window, bool is_exception) {
    uint8_t *oldest = &window->days[window->count++ % BASEL_DAYS];
    window->exceptions += is_exception - *oldest;
    *oldest = is_exception;
}

void exceptions_record(BaselRecord *record, const BaselWindow *window, Time day) {
    if (window->count < BASEL_DAYS) {
        return;
    }
    record->exists = true;
    record->latest = window->exceptions;
    if (window->exceptions >= record->worst) {
        record->worst = window->exceptions;
        record->worst_through = day;
    }
}
