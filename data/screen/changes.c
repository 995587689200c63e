#include "data/screen/changes.h"

#include <math.h>

#include "base/macros.h"

/* In usual changes. A move is a jump if it is absurd; or unusual, and of a split's size. */
#define UNUSUAL 6
#define ABSURD 40
#define JUMP_CAP 12

#define CRASH_SIZED 0.2 /* a fall of 18% */
#define CRASH_UNUSUAL 4
#define LEAST_SHARE_OF_SLOW 0.25 /* so that a move after a quiet spell is no jump */
#define IMPLAUSIBLE 1e-5

enum {
    LEAST_CHANGES = 10, /* before any is judged */
    FAST_BARS = 32,
    SLOW_BARS = 256,
    HABIT_BARS = 128, /* in which the share of zeros is found */
    LEAST_FROZEN = 4,
    LONG_FREEZE = 21,
    MOST_RESTING = 512,
    MOST_OPEN_JUMPS = 8,
};

/* The chance that the changes before a run of `zeros` that ends at `at` would give one. */
static double chance_of_zeros(const float *changes, int64_t at, int64_t zeros) {
    double seen = 2;
    double unchanged = 1;
    for (int64_t i = MAX(at - zeros - HABIT_BARS, 0); i <= at - zeros; i++) {
        seen += !isnan(changes[i]);
        unchanged += changes[i] == 0;
    }
    return pow(unchanged / seen, (double)zeros);
}

static void screen_freezes(float *changes, BarMarks *marks, int64_t count, bool may_rest) {
    int64_t zeros = 0;
    int64_t age = 0;
    bool is_frozen = false;
    for (int64_t i = 0; i < count; i++) {
        age = marks[i] & MARK_RESTART ? 0 : age + 1;
        if (changes[i] != 0) {
            if (is_frozen && zeros >= LONG_FREEZE) {
                marks[i] |= MARK_RESTART;
                changes[i] = NAN;
            } else if (is_frozen) { /* it makes up for all the bars that were missed */
                changes[i] /= sqrtf((float)zeros + 1);
            }
            zeros = 0;
            is_frozen = false;
            continue;
        }
        zeros++;
        if (!may_rest && !is_frozen && zeros >= LEAST_FROZEN) {
            is_frozen = chance_of_zeros(changes, i, zeros) < IMPLAUSIBLE;
        }
        bool never_moved = zeros >= MIN(age, MOST_RESTING);
        if (is_frozen || (zeros >= LONG_FREEZE && (!may_rest || never_moved))) {
            marks[i] |= MARK_FROZEN;
        }
        if (is_frozen) {
            changes[i] = NAN;
        }
    }
}

/* Jumps that held, and that a later one may yet undo. */
typedef struct OpenJump {
    int64_t at;
    double size;
} OpenJump;

typedef struct Screen {
    float *changes;
    BarMarks *marks;
    double split_sized;
    int64_t start; /* the last restart */
    OpenJump open[MOST_OPEN_JUMPS];
    int open_count;
} Screen;

static double root_mean_square(const Screen *s, int64_t at, int bars) {
    double squares = 0;
    int present = 0;
    for (int64_t i = MAX(at - bars, s->start); i < at; i++) {
        if (!isnan(s->changes[i])) {
            squares += (double)s->changes[i] * s->changes[i];
            present++;
        }
    }
    return present >= LEAST_CHANGES ? sqrt(squares / present) : NAN;
}

/* The usual change before `at`; NaN if there were too few to tell. */
static double usual_change(const Screen *s, int64_t at) {
    return fmax(root_mean_square(s, at, FAST_BARS),
                LEAST_SHARE_OF_SLOW * root_mean_square(s, at, SLOW_BARS));
}

/* Whether a size is over that many usual changes. For most, a bar or two settle that it is not. */
static bool exceeds(const Screen *s, int64_t at, double size, double times) {
    double enough = FAST_BARS * (size / times) * (size / times);
    double squares = 0;
    for (int64_t i = at - 1; i >= MAX(at - FAST_BARS, s->start); i--) {
        squares += isnan(s->changes[i]) ? 0 : (double)s->changes[i] * s->changes[i];
        if (squares >= enough) {
            return false;
        }
    }
    double usual = usual_change(s, at);
    return usual > 0 && size > times * usual;
}

static bool is_jump(const Screen *s, int64_t at) {
    double size = fabsf(s->changes[at]);
    bool like_split = s->split_sized > 0 && size > s->split_sized;
    return !(s->marks[at] & MARK_VOUCHED) && exceeds(s, at, size, like_split ? UNUSUAL : ABSURD);
}

static bool undoes(double jump, double change, double usual) {
    return fabs(jump + change) <= fmin(fmax(UNUSUAL * usual, 0.1 * fabs(jump)), fabs(jump) / 2);
}

/* If the jump at `at` ends a run of bad bars, leaves only what it does not undo. */
static bool close_run(Screen *s, int64_t at) {
    double usual = usual_change(s, at);
    for (OpenJump *jump = s->open; jump < s->open + MOST_OPEN_JUMPS; jump++) {
        bool is_open = jump->size != 0 && jump->at >= MAX(at - SLOW_BARS, s->start);
        if (is_open && undoes(jump->size, s->changes[at], usual)) {
            s->changes[at] += (float)jump->size;
            jump->size = 0;
            return true;
        }
    }
    return false;
}

/* The bar at `at` follows a jump that was held back. */
static void settle_jump(Screen *s, int64_t at, double jump, double usual) {
    double across = jump + s->changes[at];
    double cap = JUMP_CAP * usual;
    if (undoes(jump, s->changes[at], usual)) {
        s->marks[at] |= MARK_REVERTS;
    } else {
        s->marks[at] |= MARK_COUNTED | (across < 0 ? MARK_CRASH : 0);
        s->open[s->open_count++ % MOST_OPEN_JUMPS] = (OpenJump){.at = at, .size = jump};
    }
    s->changes[at] = (float)CLAMP(across, -cap, cap);
}

static void screen_jumps(Screen *s, int64_t count) {
    double held = 0;
    double usual = 0; /* when it was held back */
    for (int64_t i = 0; i < count; i++) {
        if (s->marks[i] & MARK_RESTART) {
            s->start = i;
            held = 0;
        }
        if (isnan(s->changes[i])) {
            continue;
        }
        if (held != 0) {
            settle_jump(s, i, held, usual);
            held = 0;
        } else if (is_jump(s, i)) {
            s->marks[i] |= MARK_JUMP;
            if (!close_run(s, i)) {
                s->marks[i] |= MARK_HELD_BACK;
                held = s->changes[i];
                usual = usual_change(s, i);
                s->changes[i] = NAN;
            }
        } else if (s->split_sized > 0 && s->changes[i] < -CRASH_SIZED &&
                   exceeds(s, i, -s->changes[i], CRASH_UNUSUAL)) {
            s->marks[i] |= MARK_CRASH;
        }
    }
}

void screen_changes(float *changes, BarMarks *marks, int64_t count, ScreenRules rules) {
    screen_freezes(changes, marks, count, rules.may_rest);
    screen_jumps(&(Screen){.changes = changes, .marks = marks, .split_sized = rules.split_sized},
                 count);
}
