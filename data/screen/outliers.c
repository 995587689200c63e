#include "data/screen/outliers.h"

#include <math.h>
#include <stdbool.h>

#include "base/macros.h"
#include "data/screen/changes.h"

/* In usual ranges, as for jumps. */
#define UNUSUAL_RANGE 4
#define ABSURD_RANGE 40

#define FAR_VOLUME 3.0 /* a factor of twenty; block trades in real funds reach ten */
#define UNUSUAL_VOLUME 5
#define TELLING_RANGE 1.5

enum { RECENT = 32, REACH = 128, LEAST = 10 };

typedef struct Usual {
    double mean, deviation;
} Usual;

/* Of the last RECENT values within REACH before `at`; NaN if there are too few. */
static Usual usual_before(const float *values, int64_t at) {
    double sum = 0;
    double squares = 0;
    int present = 0;
    for (int64_t i = at - 1; i >= MAX(at - REACH, 0) && present < RECENT; i--) {
        if (!isnan(values[i])) {
            sum += values[i];
            squares += (double)values[i] * values[i];
            present++;
        }
    }
    double mean = present >= LEAST ? sum / present : NAN;
    return (Usual){.mean = mean, .deviation = sqrt(fmax(squares / present - mean * mean, 0))};
}

void screen_ranges(float *ranges, const float *moves, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        double excess = ranges[i] - (moves && !isnan(moves[i]) ? fabsf(moves[i]) : 0);
        double times = excess > SPLIT_SIZED ? UNUSUAL_RANGE : ABSURD_RANGE;
        bool is_plain = isnan(excess) || excess <= times * ranges[i - 1] / RECENT;
        if (!is_plain && excess > times * usual_before(ranges, i).mean) {
            ranges[i] = NAN;
        }
    }
}

static bool range_agrees(const float *ranges, int64_t at, bool is_high) {
    double ratio = ranges[at] / usual_before(ranges, at).mean;
    return is_high ? ratio > TELLING_RANGE : ratio < 1 / TELLING_RANGE;
}

void screen_volumes(float *volumes, const float *ranges, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        if (isnan(volumes[i]) || fabsf(volumes[i] - volumes[i - 1]) < FAR_VOLUME / 2) {
            continue;
        }
        Usual usual = usual_before(volumes, i);
        double excess = volumes[i] - usual.mean;
        if (fabs(excess) > fmax(FAR_VOLUME, UNUSUAL_VOLUME * usual.deviation) &&
            !range_agrees(ranges, i, excess > 0)) {
            volumes[i] = NAN;
        }
    }
}
