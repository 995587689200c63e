/* A job's newest publication, and how its forecasts have done. Scores pool only publications that
 * forecast what the newest does. Reading it costs the same however many there have been. */
#pragma once

#include <glib.h>

#include "base/date.h"
#include "base/json.h"
#include "base/sql.h"

/* Basel's window. For other bars than days it is as many origins. */
enum { VAR_WINDOW = 250 };

typedef struct SymbolNote {
    char *symbol;
    char status[32]; /* "" if it has vanished */
    bool is_basket;
} SymbolNote;

typedef struct BookNote {
    char *book;
    char status[32];
    int64_t var_outcomes, exceptions; /* of its last VAR_WINDOW origins */
    double p;                         /* the chance that any of the books has so many */
} BookNote;

typedef struct Publication {
    int64_t publication, model, pool, horizon;
    bool baseline;
    char *job, *kind, *target;
    char *baskets; /* as JSON; or NULL */
    char published_at[20], newest[20], checksum[32], version[32], data_fingerprint[24];
    Time next_due, interval;
    int64_t symbols, flagged_symbols;
    GArray *flagged, *vanished; /* of SymbolNote */
    GArray *books;              /* of BookNote */
    char *book_error;           /* why the positions could not be read; or NULL */

    /* Over the last 90 days. A p is the chance of so large a difference, either way. */
    int64_t outcomes;
    double loss, baseline_loss, loss_p;
    double coverage, nominal_coverage, coverage_p;

    /* Over the last VAR_WINDOW origins, at the highest level and the first step. Figures are NaN
     * or 0 if the job has no risk. `var_p` is for all symbols together, and `var_worst_p` is the
     * chance that any has as many exceptions as the worst. */
    double var_level, var_p, var_worst_p;
    int64_t var_step, var_origins, var_outcomes, var_exceptions, var_worst_exceptions;
    char *var_worst_symbol;

    /* Earlier weights, as JSON, whose forecasts may have outcomes after that bar; or NULL. */
    char *former_baskets;
    char former_since[20];
} Publication;

/* `*newest` is NULL if the job has none. Free it whether or not this succeeds. */
bool newest_read(Publication **newest, sqlite3 *db, const char *job, Error *error);

/* As docs/openapi.json gives it; null for NULL. */
json_t *newest_describe(const Publication *newest);

void newest_free(Publication *newest);
