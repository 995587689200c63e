#include "base/sorted.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *first, const void *second) {
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

void sort_doubles(double *values, int64_t count) {
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
}

/* Hoare's selection: afterwards nothing before `rank` is larger, and nothing after it smaller. */
static void select_rank(double *values, int64_t count, int64_t rank) {
    for (int64_t low = 0, high = count - 1; low < high;) {
        double pivot = values[low + (high - low) / 2];
        int64_t i = low;
        int64_t j = high;
        while (i <= j) {
            while (values[i] < pivot) {
                i++;
            }
            while (values[j] > pivot) {
                j--;
            }
            if (i <= j) {
                double swapped = values[i];
                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        if (j < rank) {
            low = i;
        }
        if (rank < i) {
            high = j;
        }
    }
}

double quantile_of(double *values, int64_t count, double level) {
    if (count == 0) {
        return NAN;
    }
    double position = level * (double)(count - 1);
    int64_t rank = (int64_t)position;
    select_rank(values, count, rank);
    double next = rank + 1 < count ? values[rank + 1] : values[rank];
    for (int64_t i = rank + 2; i < count; i++) {
        if (values[i] < next) {
            next = values[i];
        }
    }
    return values[rank] + (position - (double)rank) * (next - values[rank]);
}

int64_t times_before(const Time *times, int64_t count, Time time) {
    int64_t low = 0;
    while (low < count) {
        int64_t middle = low + (count - low) / 2;
        if (times[middle] < time) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}
