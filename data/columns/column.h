/* A column is a series derived from a symbol's bars. It is causal: its value at a bar depends on
 * that bar and on `history` bars before it, and is the same wherever the reading began. It reads
 * other columns through its span, and writes only its own output. NaN is "not known".
 *
 * A term is a column with its arguments. A model stores terms by name:
 *
 *     [market.]column[(argument)][*link][@input]
 *
 * "market." takes the mean over the training symbols, "*link" multiplies by the symbol's
 * correlation with the market, and "@input" names one of the job's inputs by its label. */
#pragma once

#include <stdbool.h>

#include "config/job.h"

typedef struct Column Column;
typedef struct Outlook Outlook;
typedef struct Panel Panel;
typedef struct Span Span;

typedef struct Term {
    const Column *column; /* NULL for none */
    double argument;      /* most often a half-life, in bars */
    int input;            /* among the fit's features, if the column reads one */
    bool of_market, times_link;
} Term;

struct Column {
    const char *name;
    int history;      /* in bars, with that of the columns it reads */
    int long_seasons; /* of history on top of that, for intraday bars */
    bool of_level;    /* it speaks of where the level goes, rather than of how far it may move */
    bool reads_input;
    Role input_role; /* ROLE_KNOWN also for any other column that reads known inputs */

    /* One of these: a value for each bar of the span, or for each step from one origin. */
    void (*fill)(double *out, Span *span, const Term *term);
    void (*fill_steps)(double *out, const Outlook *outlook, const Term *term);

    /* How many bars before a value's own `fill` looks at, in the panel or in the columns that it
     * reads; NULL for none. Its span begins so far before the first value that is wanted. */
    int (*reach)(const Span *span, const Term *term);

    /* The terms that a new regression makes of it, parted by spaces; or NULL. One that reads an
     * input is tried with each. `suits`, if there is one, may decline any of them. */
    const char *terms;
    bool (*suits)(const Panel *panel, const Term *term);
};

/* Bounds on how far back the common kinds of column reach. */
enum {
    CARRY_BARS = 64, /* that a missing value is carried forward */
    FAST_HISTORY = 128 + CARRY_BARS,
    SLOW_HISTORY = 512 + FAST_HISTORY,
};
