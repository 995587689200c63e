/* Delays, counted as Prometheus does. Start from {0}. */
#pragma once

#include <stdint.h>

enum { HISTOGRAM_BUCKETS = 13 };

/* In seconds, and rising to INFINITY. */
extern const double histogram_bounds[HISTOGRAM_BUCKETS];

typedef struct Histogram {
    int64_t counts[HISTOGRAM_BUCKETS]; /* of the delays up to each bound */
    double sum;
} Histogram;

void histogram_add(Histogram *histogram, double seconds);
