/* Seeded noise, for tests of what is fitted. */
#pragma once

#include "tests/unit.h"

static inline double draw_uniform(uint32_t *seed) {
    return (hash_next(99, (*seed)++) + 0.5) * 0x1p-32;
}

/* By Box and Muller's method. */
static inline double draw_normal(uint32_t *seed) {
    double radius = sqrt(-2 * log(draw_uniform(seed)));
    return radius * cos(2 * M_PI * draw_uniform(seed));
}

/* Student's t, with a variance of one. */
static inline double draw_student(uint32_t *seed, int freedom) {
    double squares = 0;
    for (int i = 0; i < freedom; i++) {
        squares += pow(draw_normal(seed), 2);
    }
    return draw_normal(seed) * sqrt((freedom - 2) / squares);
}
