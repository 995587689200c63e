/* What is known to be odd about a bar. */
#pragma once

#include <stdint.h>

typedef uint16_t BarMarks;

enum {
    /* By data/screen/changes.h */
    MARK_RESTART = 1 << 0,   /* the first bar of a series, or after a long gap or freeze */
    MARK_VOUCHED = 1 << 1,   /* data.real_jumps names it */
    MARK_HELD_BACK = 1 << 2, /* a jump, which running figures leave out until the next bar */
    MARK_REVERTS = 1 << 3,   /* it undid the jump before it, which was therefore a bad tick */
    MARK_JUMP = 1 << 4,      /* any move that the screen doubted */
    MARK_COUNTED = 1 << 5,   /* a jump that held, and counts in the running figures from here */
    MARK_CRASH = 1 << 6,     /* a great fall that counts */
    MARK_FROZEN = 1 << 7,    /* the feed repeats itself */

    /* By data/screen/screen.h */
    MARK_REJECTED = 1 << 8,  /* its level was absurd, and is the last sound one */
    MARK_SUSPECT = 1 << 9,   /* something that was doubted still has an effect here */
    MARK_COARSE = 1 << 10,   /* it moves in ticks unlike those of the training symbols */
    MARK_FLOORED = 1 << 11,  /* it has never been negative */
    MARK_NO_PRICE = 1 << 12, /* it has often been negative, and its kind cannot be */

    /* By data/inputs/ and data/lead.h */
    MARK_STARVED = 1 << 13,  /* an observed input has stopped */
    MARK_UNFILLED = 1 << 14, /* a row ahead whose known input is only an older value */
    MARK_LED = 1 << 15,      /* the market leads it, and the model does not allow for that */
};
