/* After a split or a dividend a vendor restates its whole history, but an update brings only the
 * end of it. The bars that both have show by what factor, and the older ones are restated to match.
 */
#pragma once

#include "base/date.h"
#include "base/json.h"
#include "base/sql.h"

enum { BASIS_OPEN, BASIS_CLOSE, BASIS_ADJUSTED, BASIS_VOLUME, BASIS_FIELDS };

extern const char *const basis_fields[BASIS_FIELDS];

/* A bar that was there already. */
typedef struct Overlap {
    Time time;
    double was[BASIS_FIELDS], is[BASIS_FIELDS]; /* NaN if missing */
} Overlap;

/* One symbol's first two such bars, and its last two, each from the outside in. Start from {0}. */
typedef struct Basis {
    int count;
    Overlap first[2], last[2];
} Basis;

void basis_note(Basis *basis, const Overlap *overlap);

/* The update ran from `first` to `last`, as they are stored. One that is on an older basis than the
 * bars after it is refused. */
bool basis_settle(json_t **warnings, const Basis *basis, sqlite3 *db, const char *symbol,
                  const char *first, const char *last, Error *error);
