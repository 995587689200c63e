/* What the bars that an update shares with a stored history show. After a split or a dividend a
 * vendor restates its whole history, but an update brings only the end of it; so the older bars are
 * restated by the same factor. If no factor explains the change, it is another series. */
#pragma once

#include "base/date.h"
#include "base/json.h"
#include "base/sql.h"

/* The lead is the close, or without one the first field of numbers. */
enum { BASIS_OPEN, BASIS_CLOSE, BASIS_ADJUSTED, BASIS_VOLUME, BASIS_LEAD, BASIS_FIELDS };

/* A bar that was there already. */
typedef struct Overlap {
    Time time;
    double was[BASIS_FIELDS], is[BASIS_FIELDS]; /* NaN if missing */
    bool is_new;                                /* this same import wrote it */
} Overlap;

/* Of one symbol. Start from {0}. */
typedef struct Basis {
    int count;
    Overlap first[2], last[2]; /* each from the outside in */
    Overlap previous;
    int steps, unrelated; /* from one such bar to the next */
    double gaps, moves;   /* of those unrelated: between the two series, and along them */
} Basis;

void basis_note(Basis *basis, const Overlap *overlap);

/* An update of one symbol, with its times as they are stored. */
typedef struct Update {
    sqlite3 *db;
    const char *symbol, *first, *last;
    bool has_older, has_newer; /* stored bars, beyond those times */
    bool knows_mark;           /* the decimal one was not guessed */
} Update;

/* Refuses another series, and one on an older basis than the bars after it. */
bool basis_settle(json_t *warnings, const Basis *basis, const Update *update, Error *error);
