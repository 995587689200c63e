#include "data/target/ticks.h"

#include <math.h>
#include <stdbool.h>

#include "base/macros.h"
#include "data/averages.h"

enum { LEAST_CHANGES = 10 }; /* before any is judged */

#define CALM_DECAY ((Decay){0.989, 256})
#define LEAST_SHARE_OF_CALM 0.3 /* so that a move after a quiet spell is no jump */

static void find_usual(double *usual, const double *changes, int64_t count, double *scratch) {
    double *calm = scratch + count;
    for (int64_t i = 0; i < count; i++) {
        calm[i] = fabs(changes[i]);
        usual[i] = changes[i] * changes[i];
    }
    averages_decay(usual, count, FAST_DECAY, scratch);
    averages_decay(calm, count, CALM_DECAY, scratch);
    for (int64_t i = 0; i < count; i++) {
        usual[i] = fmax(sqrt(usual[i]), LEAST_SHARE_OF_CALM * calm[i]);
    }
}

void ticks_screen(double *changes, uint8_t *marks, int64_t count, double split_sized,
                  double *scratch) {
    double *usual = scratch;
    double held = 0;
    double limit = 0; /* of the move across a held jump; 0 while there is none */
    find_usual(usual, changes, count, scratch + count);
    for (int64_t i = 0; i < count; i++) {
        marks[i] = TICK_PLAIN;
        if (i <= LEAST_CHANGES) {
            continue;
        }
        double size = fabs(changes[i]);
        bool like_split = split_sized > 0 && size > split_sized;
        if (limit > 0 && !isnan(size)) {
            double across = held + changes[i];
            bool reverts = fabs(across) <= fmax(limit, 0.1 * fabs(held));
            marks[i] = reverts ? TICK_REVERTS : TICK_PLAIN;
            changes[i] = CLAMP(across, -limit, limit);
            limit = 0;
        } else if (usual[i - 1] > 0 &&
                   size > (like_split ? TICK_UNUSUAL : TICK_ABSURD) * usual[i - 1]) {
            marks[i] = TICK_HELD_BACK;
            held = changes[i];
            limit = TICK_UNUSUAL * usual[i - 1];
            changes[i] = NAN;
        }
    }
}
