#include "daemon/server/histogram.h"

#include <math.h>

const double histogram_bounds[HISTOGRAM_BUCKETS] = {0.025, 0.05, 0.1, 0.25, 0.5,  1,       2.5,
                                                    5,     10,   60,  600,  3600, INFINITY};

void histogram_add(Histogram *histogram, double seconds) {
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
        if (seconds <= histogram_bounds[i]) {
            histogram->counts[i]++;
        }
    }
    histogram->sum += seconds;
}
